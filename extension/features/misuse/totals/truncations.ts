import * as v from 'valibot';
import type { CallSite } from '../../../core/call-site';
import type { Datatype } from '../../../core/datatype';
import type { Communicator } from '../../../core/handles';
import type { Process } from '../../../core/job';
import { type MessageRow, type RecentMessage, sumOf } from '../../../core/message-totals';
import { callAt, formatCount } from '../../../core/wording';
import { alsoOn, type Occurrence } from '../finding-collector';
import { checkAmounts } from '../message-mismatch';
import { describeAmount } from '../signatures';
import { type CountedRank, eitherCall, type Route } from './counted-rank';
import { pairOff } from './unbalanced-rows';

const TRUNCATED = v.object({
  site: v.number(),
  communicator: v.number(),
  source: v.number(),
  tag: v.number(),
  number: v.number(),
  bytes: v.number(),
  room: v.number(),
  datatype: v.number(),
});

interface Receive {
  readonly site: CallSite;
  readonly communicator: Communicator | null;
  readonly source: number | 'any';
  /** Negative for any. */
  readonly tag: number;
  readonly bytes: number;
  readonly datatype: Datatype | null;
  /** The size of its message, where the library has said. */
  readonly sent?: number;
}

/** A row that may have sent the message, and its size if that is known. */
interface Sender {
  readonly route: Route;
  readonly row: MessageRow;
  readonly bytes?: number;
}

/**
 * Finds the sends of the messages that a rank's library refused as too long. `routes` lead to that rank. `failedFirst`:
 * no other rank's failure can have caused its own.
 */
export async function findTruncations(
  { process }: CountedRank,
  routes: readonly Route[],
  failedFirst: boolean,
): Promise<Occurrence[]> {
  const faults: Occurrence[] = [];
  for (const receive of refusedReceives(process)) {
    const from = routes.filter((route) => comesFrom(receive, route));
    const senders = await sendersOf(receive, from, async (route) =>
      (await route.recent()).filter(({ number }) => number === receive.number),
    );
    faults.push(...describe(process.rank, receive, senders));
  }
  const { cause } = process.crash ?? {};
  // A program's own error handler may have called MPI_Abort.
  if (faults.length > 0 || (cause !== 'mpi-error' && cause !== 'abort')) return faults;

  const { certain, uncertain } = await matchOpenReceives(process, routes);
  const isUnexplained = cause === 'mpi-error' && failedFirst && process.metadata.about('misuse').length === 0;
  if (certain.length > 0 || !isUnexplained) return certain;
  for (const receive of uncertain) {
    const from = routes.filter(
      (route) => comesFrom(receive, route) && sumOf(route.left).count > sumOf(route.right).count,
    );
    const senders = await sendersOf(receive, from, async (route) => (await route.unreceived()).messages);
    // With several receives open, one with more room may be meant for a message.
    const unclaimed = senders.filter(({ row, bytes = row.mostBytes }) =>
      uncertain.every((other) => other.bytes < bytes || !mayTake(other, row)),
    );
    if (unclaimed.length > 0) return describe(process.rank, receive, unclaimed);
  }
  return [];
}

/** Those for which the library returned the error, or called the program's handler. */
function refusedReceives({ metadata }: Process): (Receive & { number: number })[] {
  return metadata.about('message.truncated').flatMap((record) => {
    const { success, output } = v.safeParse(TRUNCATED, record);
    const site = success && metadata.site(output.site);
    if (!site) return [];
    const { source, tag, number, room, datatype } = output;
    const communicator = metadata.communicators.get(output.communicator) ?? null;
    const envelope = { communicator, source: source < 0 ? ('any' as const) : source, tag };
    return {
      site,
      ...envelope,
      number,
      bytes: room,
      sent: output.bytes || undefined,
      datatype: (datatype && metadata.datatype(datatype)) || null,
    };
  });
}

/** Gives each receive that never ended its message, in the order of their posting, as far as that is certain. */
async function matchOpenReceives(
  { rank, pendingRequests, currentCalls }: Process,
  routes: readonly Route[],
): Promise<{ certain: Occurrence[]; uncertain: Receive[] }> {
  const certain: Occurrence[] = [];
  const uncertain: Receive[] = [];
  const queues = new Map<Route, Awaited<ReturnType<Route['unreceived']>>>();
  for (const { site, communicator, waitCondition } of [...pendingRequests, ...currentCalls]) {
    if (!waitCondition?.receive || !waitCondition.room) continue;
    const receive = { site, communicator, ...waitCondition.receive, ...waitCondition.room };
    const route = routes.find(({ sender }) => sender.rank === receive.source);
    const queue = route && (queues.get(route) ?? (await route.unreceived()));
    if (route && queue) queues.set(route, queue);
    const index = queue?.messages.findIndex((message) => takes(receive, message)) ?? -1;
    const message = queue?.messages[index];
    if (!route || !queue?.areAll || (message && uncertain.some((earlier) => takes(earlier, message)))) {
      uncertain.push(receive);
    } else if (message) {
      queue.messages.splice(index, 1);
      if (message.bytes > receive.bytes) certain.push(...describe(rank, receive, [{ route, ...message }]));
    }
  }
  return { certain, uncertain };
}

/** The first of each route's `candidates` that is too long. Failing those, the rows that have sent such a message. */
async function sendersOf(
  receive: Receive,
  routes: readonly Route[],
  candidates: (route: Route) => Promise<readonly RecentMessage[]>,
): Promise<Sender[]> {
  const senders: Sender[] = [];
  for (const route of routes) {
    const message = (await candidates(route)).find(
      (sent) => takes(receive, sent) && sent.bytes > receive.bytes,
    );
    if (message) senders.push({ route, ...message });
  }
  if (senders.length > 0) return senders;
  return routes.flatMap((route) =>
    pairOff(route, 'same')
      .left.filter((row) => mayTake(receive, row) && row.mostBytes >= (receive.sent ?? receive.bytes + 1))
      .map((row) => ({ route, row, bytes: row.leastBytes === row.mostBytes ? row.mostBytes : receive.sent })),
  );
}

function comesFrom({ source }: Receive, { sender }: Route): boolean {
  return source === 'any' || source === sender.rank;
}

function takes({ communicator, tag }: Receive, message: RecentMessage): boolean {
  return communicator?.id === message.communicator?.id && (tag < 0 || tag === message.tag);
}

function mayTake({ communicator, tag }: Receive, row: MessageRow): boolean {
  const isOnIt = row.hasManyCommunicators || communicator?.id === row.communicator?.id;
  return isOnIt && (tag < 0 || (row.leastTag <= tag && tag <= row.mostTag));
}

function describe(rank: number, receive: Receive, senders: readonly Sender[]): Occurrence[] {
  const [first] = senders;
  if (!first) return [];
  const sender = first.route.sender.rank;
  const amountOf = (
    bytes: number,
    datatype: Datatype | null,
  ): { count: number; datatype: Datatype | null } => ({
    count: bytes / (datatype?.size ?? 1),
    datatype,
  });
  const room = amountOf(receive.bytes, receive.datatype);
  const sent = amountOf(first.bytes ?? NaN, first.row.datatype);
  const isExact = [room, sent].every(({ count, datatype }) => datatype && Number.isInteger(count));
  if (isExact && senders.length === 1) {
    const send = { rank: sender, site: first.row.site, amount: sent };
    return checkAmounts(send, { rank, site: receive.site, amount: room });
  }
  const ranks = [...new Set(senders.map(({ route }) => route.sender.rank))];
  const most = Math.max(...senders.map(({ row, bytes = row.mostBytes }) => bytes));
  const isLongest = senders.every(({ bytes }) => bytes === most);
  const roomInBytes = `${formatCount(receive.bytes)} B`;
  return [
    {
      kind: 'truncation',
      severity: 'error',
      ranks: [rank, ...ranks],
      sites: [receive.site, ...senders.map(({ row }) => row.site)],
      calls: [
        { rank, site: receive.site },
        { rank: sender, site: first.row.site },
      ],
      describe: (all) =>
        `${eitherCall(senders.map(({ row }) => row))} on rank ${ranks.join(' or ')} sends ${isLongest ? '' : 'up to '}` +
        `${formatCount(most)} B, but ${callAt(receive.site)} on rank ${rank} has room for only ` +
        `${room.datatype && Number.isInteger(room.count) ? `${describeAmount(room)} (${roomInBytes})` : roomInBytes}.` +
        alsoOn([rank, ...ranks], all),
    },
  ];
}
