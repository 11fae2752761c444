import { callOf, type Family, isWindowChannel } from '../../core/calls';
import type { JobSnapshot, Process } from '../../core/job';
import { Pacer } from '../../core/pacer';
import { UserError } from '../../core/user-error';
import { formatBytes } from '../../core/wording';
import { describeGaps } from './notes';
import type { Matrix, MatrixAxis, MatrixRequest, Range } from './views';
import { worldsOf } from './waiting';

const TRAFFIC: Partial<Record<Family, 'message' | 'one-sided' | 'collective'>> = {
  send: 'message',
  receive: 'message',
  sendrecv: 'message',
  put: 'one-sided',
  get: 'one-sided',
  collective: 'collective',
};

export type AddTraffic = (sender: number, receiver: number, bytes: number, messages: number) => void;

/** Passes one world's exact counters to `add`. Returns notes on the traffic that belongs to no pair of ranks. */
export async function countTraffic(
  world: readonly Process[],
  add: AddTraffic,
  pacer: Pacer,
): Promise<string[]> {
  let [collective, unpaired] = [0, 0];
  for (const { rank, sites, channels } of world) {
    for (const { site, bytesSent: allSent, peers } of sites) {
      const traffic = TRAFFIC[callOf(site).family];
      if (traffic === 'collective') collective += allSent;
      if (traffic !== 'message' && traffic !== 'one-sided') continue;
      for (const { peer, bytesSent, bytesReceived, calls } of peers) {
        if (typeof peer !== 'number') unpaired += traffic === 'message' ? bytesSent : 0;
        else if (traffic === 'message') add(rank, peer, bytesSent, 0);
        else {
          // A call that fetches and updates moves data both ways.
          if (bytesSent > 0) add(rank, peer, bytesSent, calls);
          if (bytesReceived > 0) add(peer, rank, bytesReceived, calls);
        }
      }
    }
    // A persistent request is one call and many messages, so those are counted by channel.
    for (const channel of channels()) {
      if (channel.peer !== null && !isWindowChannel(channel)) add(rank, channel.peer, 0, channel.sent);
    }
    if (pacer.due) await pacer.rest();
  }
  const notes = [];
  if (collective > 0) {
    notes.push(
      `Collectives, which sent ${formatBytes(collective)}, are left out: the library chooses their routes.`,
    );
  }
  if (unpaired > 0) {
    notes.push(
      `${formatBytes(unpaired)} went to another launch, over a thread or stream communicator, or to peers beyond a thread's 32,768 counters.`,
    );
  }
  return notes;
}

/** Builds the matrix with at most `side` rows and columns. Null if the job has no MPI process. */
export async function buildMatrix(
  snapshot: JobSnapshot,
  request: MatrixRequest,
  side: number,
  signal?: AbortSignal,
): Promise<Matrix | null> {
  const worlds = worldsOf(snapshot);
  if (worlds.size === 0) return null;
  const world = chooseWorld(worlds, request.world);
  const senders = axisOf(request.senders, sizeOf(world), side);
  const receivers = axisOf(request.receivers, sizeOf(world), side);
  const bytes = new Float64Array(senders.bins * receivers.bins);
  const messages = new Float64Array(bytes.length);
  const add: AddTraffic = (sender, receiver, moreBytes, moreMessages) => {
    if (!covers(senders, sender) || !covers(receivers, receiver)) return;
    const cell = binIndex(senders, sender) * receivers.bins + binIndex(receivers, receiver);
    bytes[cell] = (bytes[cell] ?? 0) + moreBytes;
    messages[cell] = (messages[cell] ?? 0) + moreMessages;
  };
  const omitted = await countTraffic(world, add, new Pacer(signal));
  return {
    worlds: [...worlds].map(([number, members]) => ({ world: number, size: sizeOf(members) })),
    ...{ senders, receivers, bytes, messages },
    notes: [...describeGaps(snapshot), ...omitted],
  };
}

export function chooseWorld(worlds: ReadonlyMap<number, Process[]>, world: number): Process[] {
  const chosen = worlds.get(world);
  if (chosen) return chosen;
  const remedy = worlds.size > 0 ? `Give one from 0 to ${worlds.size - 1}.` : 'No process called MPI.';
  throw new UserError(`The job has no launch ${world}.`, remedy);
}

export function sizeOf(world: readonly Process[]): number {
  return Math.max(world[0]?.mpi?.worldSize ?? 1, 1 + (world.at(-1)?.rank ?? 0));
}

export function covers({ first, last }: Range, rank: number): boolean {
  return rank >= first && rank <= last;
}

/** The ranks of `range` that exist. */
export function clipRange(range: Range | null, size: number): Range {
  if (range && range.first >= size) {
    throw new UserError(`The job has no rank ${range.first}.`, `Give ranks from 0 to ${size - 1}.`);
  }
  return { first: range?.first ?? 0, last: Math.min(range?.last ?? Infinity, size - 1) };
}

/** How many ranks go into one bin: a power of two, as the sizes of nodes and grids mostly are. */
export function stepFor(count: number, maxBins: number): number {
  return 2 ** Math.max(0, Math.ceil(Math.log2(count / maxBins)));
}

function axisOf(range: Range | null, size: number, side: number): MatrixAxis {
  const { first, last } = clipRange(range, size);
  const step = stepFor(last - first + 1, side);
  return { first, last, step, bins: Math.ceil((last - first + 1) / step) };
}

function binIndex({ first, step }: MatrixAxis, rank: number): number {
  return Math.floor((rank - first) / step);
}
