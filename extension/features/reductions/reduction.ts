import { reductionOf, type ReductionShape } from '../../core/calls';
import { isLeftOnDevice, type Capture } from '../../core/capture';
import { memoized } from '../../core/collections';
import { deviceSitesOf } from '../../core/device-sites';
import type { Communicator } from '../../core/handles';
import type { JobSnapshot, Process } from '../../core/job';
import { packedLayout } from '../../layout/datatype-layout';
import { leafAt } from '../../layout/leaves';

/** One collective reduction, as far as its members' captures show it. */
export interface Reduction {
  readonly key: string;
  readonly shape: ReductionShape;
  /** The capture of the lowest rank that has one. Ranks may call from different sites. */
  readonly capture: Capture;
  readonly communicator: Communicator;
  /** Elements in each input. */
  readonly count: number;
  /** By local rank; for an intercommunicator, one group and then the other. */
  readonly members: readonly Member[];
  /** What the members disagree on, such as `the operator`. No result is defined then. */
  readonly conflict: string | null;
  /** Set for accumulates, whose result is a part of their target's window. */
  readonly window?: {
    /** Its input is what that part held before, and comes first. Null if that is not known. */
    readonly before: Member | null;
    /** What is not shown, and why. */
    readonly note: string | null;
  };
}

export interface Member {
  /** The world rank, or -1 for a process of another world. */
  readonly rank: number;
  readonly localRank: number;
  readonly group: number;
  readonly process: Process | null;
  readonly contributes: boolean;
  readonly send: Capture | null;
  readonly receive: Capture | null;
  /** Null for a rank that gets no result. */
  readonly share: Share | null;
}

/**
 * The part of a reduction that one rank receives: `count` elements from `first` on, reduced over the first
 * `inputs` members of `group`.
 */
export interface Share {
  readonly group: number;
  readonly inputs: number;
  /** Null if the captures do not tell how the result was scattered. */
  readonly first: number | null;
  readonly count: number;
}

/** The same for all captures of one collective reduction, or of one accumulate, and for no others. */
export function reductionKey({ process, communicator, sequence, access, callId }: Capture): string {
  if (access) return `${process.id}/${callId}`;
  return `${process.world}/${communicator?.id ?? ''}/${sequence}`;
}

/** Builds a reduction from captures with the same `reductionKey`. Null if their call is not a reduction. */
export function assemble(captures: readonly Capture[], snapshot: JobSnapshot): Reduction | null {
  let capture = captures[0];
  for (const other of captures) if (capture && other.process.rank < capture.process.rank) capture = other;
  const shape = capture && reductionOf(capture.site);
  if (!capture?.communicator || !shape) return null;
  const { communicator } = capture;
  const [sends, receives] = [byRank(captures, 'send'), byRank(captures, 'receive')];
  const groups = [communicator.members, ...(communicator.remoteMembers ? [communicator.remoteMembers] : [])];
  const [send] = sends.values();
  const [receive] = receives.values();
  const count = (send ?? capture).count;
  const root = send?.peer ?? receive?.process.rank;
  const processes = processesByRank(snapshot).get(capture.process.world);

  const members = groups.flatMap((ranks, group) => {
    const from = groups.length - 1 - group;
    const whole = { group: from, inputs: groups[from]?.length ?? 0, first: 0, count };
    const parts = shape.startsWith('reduce_scatter') ? scatter(shape, ranks, sends, receives) : [];
    const contributes = shape !== 'reduce' || groups.length === 1 || !ranks.includes(root ?? NaN);
    const shareOf = (rank: number, localRank: number): Share | null => {
      if (shape === 'reduce') return rank === root ? whole : null;
      if (shape === 'scan') return { ...whole, inputs: localRank + 1 };
      if (shape === 'exscan') return localRank === 0 ? null : { ...whole, inputs: localRank };
      const part = parts[localRank];
      return part ? { ...whole, ...part } : whole;
    };
    return ranks.map((rank, localRank): Member => {
      const share = shareOf(rank, localRank);
      const process = processes?.get(rank) ?? null;
      const result = share && receives.get(rank);
      return {
        rank,
        localRank,
        group,
        process,
        contributes,
        send: sends.get(rank) ?? null,
        receive: result ?? null,
        share,
      };
    });
  });
  const conflict = conflictAmong(captures, [...sends.values()]);
  return { key: reductionKey(capture), shape, capture, communicator, count, members, conflict };
}

export function lacksInput({ contributes, send }: Member): boolean {
  return contributes && !send;
}

export function lacksResult({ share, receive }: Member): boolean {
  return share !== null && (share.count > 0 || share.first === null) && !receive;
}

/** Every input and result was recorded, though perhaps only in part. */
export function hasAllBuffers({ members }: Reduction): boolean {
  return !members.some((member) => lacksInput(member) || lacksResult(member));
}

export function isCut({ members }: Reduction): boolean {
  const cut = (capture: Capture | null): boolean => capture !== null && capture.capturedSize < capture.size;
  return members.some(({ send, receive }) => cut(send) || cut(receive));
}

/** The ranks whose input or result was in GPU memory and was not copied. */
export function ranksLeftOnDevice(members: readonly Member[]): number[] {
  return members.filter(({ send, receive }) => [send, receive].some(isLeftOnDevice)).map(({ rank }) => rank);
}

/** The probe does not screen GPU memory for NaN. */
export function reducesOnDevice(process: Process): boolean {
  return deviceSitesOf(process).some((site) => reductionOf(site));
}

/** A capture of the member's call, if any of its buffers was kept. */
export function captureOf({ send, receive }: Member): Capture | null {
  return send ?? receive;
}

const processesByRank = memoized(({ processes }: JobSnapshot) => {
  const worlds = new Map<number, Map<number, Process>>();
  for (const process of processes) {
    if (!process.mpi) continue;
    worlds.set(
      process.world,
      (worlds.get(process.world) ?? new Map<number, Process>()).set(process.rank, process),
    );
  }
  return worlds;
});

function byRank(captures: readonly Capture[], direction: Capture['direction']): Map<number, Capture> {
  const longest = new Map<number, Capture>();
  for (const capture of captures) {
    const kept = longest.get(capture.process.rank)?.capturedSize ?? -1;
    if (capture.direction === direction && capture.capturedSize > kept)
      longest.set(capture.process.rank, capture);
  }
  return longest;
}

/**
 * Each rank's part of a reduce-scatter result. The counts come from the rank's own group, on an intercommunicator
 * too.
 */
function scatter(
  shape: ReductionShape,
  ranks: readonly number[],
  sends: ReadonlyMap<number, Capture>,
  receives: ReadonlyMap<number, Capture>,
): Pick<Share, 'first' | 'count'>[] {
  const own = ranks.flatMap((rank) => sends.get(rank) ?? []);
  const blocks = own.find((send) => send.blocks.length === ranks.length)?.blocks;
  const even = shape === 'reduce_scatter_block' && own[0] ? own[0].count / ranks.length : undefined;
  let next: number | null = 0;
  return ranks.map((rank, localRank) => {
    const count = even ?? blocks?.[localRank]?.count ?? receives.get(rank)?.count;
    const first = count === undefined ? null : next;
    next = first === null ? null : first + (count ?? 0);
    return { first, count: count ?? 0 };
  });
}

function conflictAmong(captures: readonly Capture[], sends: readonly Capture[]): string | null {
  const differ = (among: readonly Capture[], aspect: (capture: Capture) => unknown): boolean => {
    const first = among[0] && aspect(among[0]);
    return among.some((capture) => aspect(capture) !== first);
  };
  if (differ(captures, ({ site }) => reductionOf(site))) return 'the call';
  if (differ(captures, ({ operator }) => (operator?.kind === 'predefined' ? operator.name : null)))
    return 'the operator';
  if (differ(captures, ({ datatype }) => signatureOf(datatype))) return 'the datatype';
  if (differ(sends, ({ count }) => count)) return 'the count';
  return differ(sends, ({ peer }) => peer) ? 'the root' : null;
}

/** `MPI_INT` and `MPI_INTEGER` have one signature, since a program in two languages mixes them. */
export const signatureOf = memoized((datatype: Capture['datatype']) => {
  const scalar = leafAt(packedLayout(datatype), 0)?.scalar;
  return `${datatype.size} ${scalar?.encoding ?? ''} ${scalar?.size ?? 0}`;
});
