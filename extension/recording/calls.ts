import type { Peer } from '../core/call-site';
import { callOf } from '../core/calls';
import { remember } from '../core/collections';
import type { PastCall } from '../core/crash';
import type { CurrentCall, PendingRequest, Process } from '../core/job';
import type { Channel, ChannelKind, WaitCondition } from '../core/waiting';
import {
  ANY_PEER,
  WAIT_DATATYPE_SHIFT,
  WAIT_FLAGS,
  NO_TAG,
  PARTITIONED_ROWS,
  PERSISTENT_ROW,
} from '../generated/format';
import {
  type RawCounter,
  type RawWaitCondition,
  readChannels,
  readWaitConditions,
  readPastCalls,
} from '../generated/rows';
import type { RawProcess, RawThread } from './addon';
import type { ProcessMetadata } from './metadata/process-metadata';

const LAST_CALLS = 8;

interface Listed {
  readonly request: PendingRequest;
  /** The id of the last call to wait for it. */
  readonly awaitedBy: number;
}

export function toTag(tag: number): number | null {
  return tag === NO_TAG ? null : tag;
}

export function toPeer(peer: number): Peer {
  if (peer === ANY_PEER) return 'any';
  return peer < 0 ? null : peer;
}

function toWaitCondition(
  { startId, bytes, flags, source, sourceTag, room }: RawWaitCondition,
  metadata: ProcessMetadata,
): WaitCondition {
  const datatype = flags >>> WAIT_DATATYPE_SHIFT;
  const peer = flags & WAIT_FLAGS.receives ? toPeer(source) : null;
  return {
    callId: startId,
    bytes: Number.isSafeInteger(bytes) ? bytes : Infinity,
    sends: (flags & WAIT_FLAGS.sends) !== 0,
    receive: peer === null ? null : { source: peer, tag: sourceTag },
    ...(room > 0 && {
      room: { bytes: room - 1, datatype: (datatype && metadata.datatype(datatype)) || null },
    }),
    ...((flags & WAIT_FLAGS.unready) !== 0 && { unready: true }),
  };
}

export function currentCall(
  thread: RawThread,
  counters: readonly RawCounter[],
  requests: readonly Listed[],
  metadata: ProcessMetadata,
  pollingSince: number,
): CurrentCall | undefined {
  const recentPoll = thread.lastPollTime >= pollingSince ? thread.pollCounter : 0;
  const number = thread.currentCounter || recentPoll;
  const counter = counters[number - 1];
  const site = counter && metadata.site(counter.site);
  if (!site) return undefined;
  const polling = number === recentPoll;
  const [call] = polling ? [] : readWaitConditions(thread.current).filter((row) => row.site === counter.site);
  const beforePolls = polling ? readPastCalls(thread.lastCalls).findLast(({ ended }) => ended) : undefined;
  const withCondition = call?.callId ? call : undefined;
  const waits = withCondition !== undefined && callOf(site).family === 'wait';
  const awaited = waits ? requests.filter(({ awaitedBy }) => awaitedBy === withCondition.callId) : [];
  return {
    threadId: thread.threadId,
    site,
    peer: toPeer(call?.peer ?? counter.peer),
    polling,
    communicator: (call && metadata.communicators.get(call.communicator)) ?? null,
    tag: call ? toTag(call.tag) : null,
    sequence: call?.sequence ?? null,
    since: call?.time ?? beforePolls?.endTime ?? null,
    waitCondition: withCondition && !waits ? toWaitCondition(withCondition, metadata) : null,
    awaited: [
      ...awaited.map(({ request }) => request),
      ...(waits && withCondition.flags & WAIT_FLAGS.unlisted ? [null] : []),
    ],
  };
}

/** Oldest first. */
export function pendingRequests(raw: RawProcess, metadata: ProcessMetadata): Listed[] {
  return readWaitConditions(raw.requests)
    .sort((a, b) => a.time - b.time)
    .flatMap((row) => {
      const site = metadata.site(row.site);
      if (!site) return [];
      const request: PendingRequest = {
        site,
        communicator: metadata.communicators.get(row.communicator) ?? null,
        peer: toPeer(row.peer),
        tag: toTag(row.tag),
        sequence: row.sequence,
        since: row.time,
        waitCondition: toWaitCondition(row, metadata),
      };
      return [{ request, awaitedBy: row.callId }];
    });
}

export function channelsOf({ threads }: RawProcess, metadata: ProcessMetadata): Process['channels'] {
  const decoded = new Map<ChannelKind, Channel[]>();
  const kindOf = (peer: number): ChannelKind =>
    peer > PERSISTENT_ROW ? 'plain' : peer === PERSISTENT_ROW ? 'persistent' : 'partitioned';
  return (kind = 'plain') =>
    remember(decoded, kind, () =>
      threads
        .flatMap((thread) => readChannels(thread.channels))
        .filter(({ peer }) => kindOf(peer) === kind)
        .map((row) => ({
          communicator: metadata.communicators.get(row.communicator) ?? null,
          peer: kind === 'partitioned' ? PARTITIONED_ROWS - row.peer : row.peer < 0 ? null : row.peer,
          tag: row.tag,
          mixedTags: row.mixedTags !== 0,
          site: metadata.site(row.site) ?? null,
          sent: row.sent,
          received: row.received,
        })),
    );
}

/** Without the queries that succeeded. */
export function lastCallsOf({ alive, threads }: RawProcess, metadata: ProcessMetadata): () => PastCall[] {
  return () =>
    (alive ? [] : threads)
      .flatMap(({ lastCalls }) => readPastCalls(lastCalls))
      .sort((a, b) => a.time - b.time)
      .flatMap(({ site: number, peer, tag, sequence, ended, result }) => {
        const site = metadata.site(number);
        return site
          ? [{ site, peer: toPeer(peer), tag: toTag(tag), sequence, result: ended ? result : null }]
          : [];
      })
      .filter(({ site, result }) => result !== 0 || !callOf(site).isQuery)
      .slice(-LAST_CALLS);
}
