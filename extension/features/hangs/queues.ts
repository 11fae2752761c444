import type { CallSite, Peer } from '../../core/call-site';
import type { Capture } from '../../core/capture';
import { groupBy, remember } from '../../core/collections';
import type { Communicator } from '../../core/handles';
import type { JobSnapshot, Process } from '../../core/job';
import { withLaunch } from '../../core/launches';
import type { Recording } from '../../core/recording';
import { lineKeyOf } from '../../core/sites';
import { countOf, formatBytes } from '../../core/wording';
import { TAG_CLASSES } from '../../generated/format';
import { formatElement } from '../../layout/format';
import { viewOf } from '../../layout/scalars';
import { openCapture, countsOf, describeView, repr } from '../buffers';
import { unreceivedMessages } from './messages';
import { nameCommunicator } from './near-miss';
import type { MessageQueues, Queue, QueueRow } from './views';
import { showCall } from './wait-graph';
import { worldsOf } from './world';

const MAX_ROWS = 100;
const CAPTURES_SEARCHED = 256;
const SHOWN_ELEMENTS = 4;
const SHOWN_BYTES = 4096;
const SHOWN_CHARACTERS = 120;

interface Entry {
  readonly process: Process;
  readonly site: CallSite;
  readonly direction: QueueRow['direction'];
  readonly peer: Peer;
  readonly tag: number | null;
  readonly communicator: Communicator | null;
  readonly amount: string;
  /** Of unreceived messages. */
  readonly count?: number;
  readonly mixedTags?: boolean;
  /** If absent, the newest matching send is meant. */
  readonly callId?: number;
}

/** With a rank, only the messages from or to that rank. */
export async function readQueues(recording: Recording, rank: number | null): Promise<MessageQueues> {
  const { processes } = recording.snapshot;
  const searches = new Map<string, Promise<readonly Capture[]>>();
  const sendsFrom = ({ process, site }: Entry): Promise<readonly Capture[]> =>
    remember(searches, `${process.id} ${site.key}`, async () => {
      const query = {
        processes: [process.id],
        sites: [site.key],
        newestFirst: true,
        limit: CAPTURES_SEARCHED,
      };
      return (await recording.captures({ ...query, direction: 'send' })).captures;
    });
  const toQueue = async (all: readonly Entry[], none: string): Promise<Queue> => {
    const entries = all.filter(
      (entry) => rank === null || entry.process.rank === rank || entry.peer === rank,
    );
    const rows: QueueRow[] = [];
    for (const entry of entries.slice(0, MAX_ROWS)) {
      const capture = entry.direction === 'send' ? captureOf(entry, await sendsFrom(entry)) : undefined;
      rows.push(toRow(entry, capture ? await preview(recording, capture) : null));
    }
    return { rows, total: entries.length, empty: describeEmpty(recording.snapshot, rank) ?? none };
  };
  return {
    pending: await toQueue(processes.flatMap(pendingOf), 'None is pending.'),
    unreceived: await toQueue(worldsOf(processes).flatMap(unreceivedOf), 'Every message has been received.'),
  };
}

/** Undefined only if an empty queue holds for the whole job. */
function describeEmpty({ processes, gaps }: JobSnapshot, rank: number | null): string | undefined {
  const ranks = processes.filter(({ mpi }) => mpi);
  if (ranks.length === 0) return 'No MPI call has been observed.';
  if (rank !== null && !ranks.some((process) => process.rank === rank)) return `No rank ${rank} was seen.`;
  const limits = `${rank === null ? '' : ' for this rank'}${gaps.length > 0 ? ' in what was recorded' : ''}`;
  return limits === '' ? undefined : `None${limits}.`;
}

/** Messages, or pending operations, that are alike. */
export interface QueueEntry {
  readonly state: 'unreceived' | 'pending-send' | 'pending-receive';
  readonly process: Process;
  readonly site: CallSite;
  readonly from: Peer;
  readonly to: Peer;
  /** Negative for any. */
  readonly tag: number | null;
  readonly mixedTags: boolean;
  readonly communicator: string | null;
  readonly count: number;
}

/** Everything that is under way, without payloads. */
export function listQueues(processes: readonly Process[]): QueueEntry[] {
  const entries = [...worldsOf(processes).flatMap(unreceivedOf), ...processes.flatMap(pendingOf)];
  const stateOf = ({ count, direction }: Entry): QueueEntry['state'] =>
    count === undefined ? `pending-${direction}` : 'unreceived';
  const alike = groupBy(entries, (entry) =>
    [
      stateOf(entry),
      entry.process.id,
      lineKeyOf(entry.site),
      entry.peer,
      entry.tag,
      entry.communicator?.id,
    ].join(' '),
  );
  return [...alike.values()].map((same) => {
    const [{ process, site, direction, peer, tag, mixedTags = false, communicator }] = same;
    const [from, to] = direction === 'send' ? [process.rank, peer] : [peer, process.rank];
    return {
      ...{ state: stateOf(same[0]), process, site, from, to, tag, mixedTags },
      communicator: communicator && nameCommunicator(communicator),
      count: same.reduce((sum, { count = 1 }) => sum + count, 0),
    };
  });
}

function pendingOf(process: Process): Entry[] {
  return [...process.pendingRequests, ...process.currentCalls].flatMap(
    ({ site, waitCondition, peer, tag, communicator }) => {
      if (!waitCondition) return [];
      const { sends, receive, bytes, callId } = waitCondition;
      const amount = Number.isFinite(bytes) && bytes > 0 ? formatBytes(bytes) : '';
      const shared = { process, site, communicator, amount, callId };
      const entries: Entry[] = sends ? [{ ...shared, direction: 'send', peer, tag }] : [];
      if (receive) entries.push({ ...shared, direction: 'receive', peer: receive.source, tag: receive.tag });
      return entries;
    },
  );
}

function unreceivedOf(world: readonly Process[]): Entry[] {
  const byRank = new Map(world.map((process) => [process.rank, process]));
  return unreceivedMessages(world).flatMap(({ sender, receiver, site, count, ...envelope }): Entry[] => {
    const process = byRank.get(sender);
    const amount = countOf(count, 'message');
    return process && site
      ? [{ ...envelope, process, site, direction: 'send', peer: receiver, amount, count }]
      : [];
  });
}

/** `sends` are the captures from the entry's site, newest first. */
function captureOf(entry: Entry, sends: readonly Capture[]): Capture | undefined {
  const { process, site, peer, tag, communicator, callId } = entry;
  const position = sends.findIndex(
    (send) =>
      send.peer === peer &&
      send.tag === tag &&
      send.communicator?.id === communicator?.id &&
      (callId ?? send.callId) === send.callId,
  );
  const found = sends[position];
  if (!found || callId !== undefined || process.dropped === 0) return found;
  // The newest that was kept is the newest that was sent only if no later call is missing.
  const calls = process.sites.find((totals) => totals.site.key === site.key)?.calls;
  return found.callNumber + position === calls ? found : undefined;
}

/** `3 × particle: {id: 7, …}, …`, or a Python object. */
async function preview(recording: Recording, capture: Capture): Promise<string | null> {
  const { view, pickled } = await openCapture(recording, capture, { regroup: true });
  // A list has many rows, so only small objects are read.
  const object = capture.capturedSize <= SHOWN_BYTES && (await pickled());
  if (object && object.partial === null) return repr(object.value, SHOWN_CHARACTERS).text;
  const bytes = await recording.payload(capture, 0, SHOWN_BYTES);
  if (!view.whole || !bytes) return null;
  const { element } = view.whole;
  const { count } = countsOf(view.whole);
  const shown = Math.min(count, SHOWN_ELEMENTS, Math.ceil(bytes.length / element.extent));
  const values = Array.from({ length: shown }, (_, index) =>
    formatElement(element, viewOf(bytes), index * element.extent),
  );
  return count === 0
    ? 'empty'
    : `${describeView(view)}: ${[...values, ...(shown < count ? ['…'] : [])].join(', ')}`;
}

function toRow(entry: Entry, payload: string | null): QueueRow {
  const { process, site, direction, peer, tag, mixedTags, communicator, amount } = entry;
  return {
    ...showCall(site),
    direction,
    rank: process.rank,
    process: process.id,
    siteKey: site.key,
    peer: `${peer ?? '?'}`,
    tag: tag === null || tag < 0 ? 'any' : `${tag}${mixedTags ? ` (mod ${TAG_CLASSES})` : ''}`,
    communicator: withLaunch(communicator ? nameCommunicator(communicator) : 'not listed', process),
    amount,
    payload,
  };
}
