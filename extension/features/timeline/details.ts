import { callOf } from '../../core/calls';
import type { Process } from '../../core/job';
import { titleOfProcess } from '../../core/launches';
import type { Pacer } from '../../core/pacer';
import type { Recording } from '../../core/recording';
import { formatBytes, formatSeconds, placeOf } from '../../core/wording';
import type { Lane } from './lane';
import type { StoredMessage } from './message-table';
import { layOutRows, rowsByTrack } from './rows';
import { nameOf, SAMPLED, type Span } from './spans';
import type { Timeline } from './timeline';
import type { ShownBufferLink, ShownMessage, ShownSpan, SpanDetails, SpanRequest } from './views';

const LISTED_MESSAGES = 6;
/**
 * A capture's time was computed with an earlier estimate of the clock rate, so it may differ from its call's by
 * this many seconds.
 */
const CLOCK_SLACKS = [1e-6, 1e-4, 1e-2];
const CAPTURES_SEARCHED = 256;

/** The span at a row and a time, or null if there is none. */
export function spanAt(timeline: Timeline, request: SpanRequest): ShownSpan | null {
  const span = findSpan(timeline, request);
  return span && show(timeline, span, request.row);
}

/** Like `spanAt`, with the span's messages and buffers. */
export async function detailsAt(
  timeline: Timeline,
  request: SpanRequest,
  pacer: Pacer,
): Promise<SpanDetails | null> {
  const span = findSpan(timeline, request);
  if (!span) return null;
  const { track, region, begin, value } = span;
  const isCall = region !== SAMPLED && !track.onDevice;
  const held = isCall ? await messagesOf(timeline, span, pacer) : [];
  const rowOf = rowsByTrack(timeline, layOutRows(timeline, request.scope));
  const messages: ShownMessage[] = [];
  for (const message of held.slice(0, LISTED_MESSAGES))
    messages.push(await showMessage(timeline, message, span, rowOf));
  const buffers = isCall ? await buffersOf(timeline.recording, track.process, begin, value) : [];
  return { ...show(timeline, span, request.row), buffers, messages, messageCount: held.length };
}

function findSpan(timeline: Timeline, { scope, row, time, reach }: SpanRequest): Span | null {
  const lanes = layOutRows(timeline, scope)[row]?.lanes ?? [];
  let best: { lane: Lane; index: number; cost: number } | null = null;
  for (const lane of lanes) {
    const next = lane.after(time);
    const indices = reach === 'next' ? [next] : [next - 2, next - 1, next];
    for (const index of indices.filter((each) => each >= 0 && each < lane.length)) {
      const cost = costOf(lane, index, time, reach);
      if (cost < (best?.cost ?? Infinity)) best = { lane, index, cost };
    }
  }
  return best && best.lane.span(best.index);
}

function costOf(lane: Lane, index: number, time: number, reach: SpanRequest['reach']): number {
  const begin = lane.begin(index);
  if (reach === 'next') return begin;
  if (reach === 'previous') return begin < time ? -begin : Infinity;
  const distance = Math.max(0, begin - time, time - lane.end(index));
  if (distance > reach) return Infinity;
  // Prefer a recorded call to the stretch of dropped calls around it.
  return lane.region(index) === SAMPLED ? distance + Math.min(reach, 1) : distance;
}

function show(timeline: Timeline, span: Span, row: number): ShownSpan {
  const { region, track, begin, end, peer, tag, communicator, unfinished } = span;
  const process = processOf(timeline, track.process);
  const stuck = process?.state === 'in-call' ? 'so far' : 'and never returned';
  const details = [
    `${nameProcess(timeline, track.process)}${track.name === 'thread 0' ? '' : `, ${track.name}`}`,
    `at ${begin.toFixed(6)} s for ${formatSeconds(end - begin)}${unfinished ? ` ${stuck}` : ''}`,
  ];
  if (peer !== null) details.push(`${region.kind === 'collective' ? 'root' : 'peer'} ${peer}`);
  if (tag !== null) details.push(`tag ${tag < 0 ? 'any' : tag}`);
  if (communicator) details.push(communicator.name || `a communicator of ${communicator.members.length}`);
  const { kind, site } = region;
  const place = site ? placeOf(site) : '';
  return {
    row,
    from: begin,
    to: end,
    name: nameOf(span),
    kind,
    location: site?.location ?? null,
    place,
    details,
  };
}

async function messagesOf({ messages }: Timeline, span: Span, pacer: Pacer): Promise<StoredMessage[]> {
  const { track, region, begin, end, value } = span;
  const [slack = 0] = CLOCK_SLACKS.slice(1);
  const startsSeveral = callOf({ call: region.name }).family === 'start-all';
  const found: StoredMessage[] = [];
  await messages.forEachDuring(begin - slack, end + slack, pacer, (index, fromTrack, toTrack) => {
    if (fromTrack !== track.serial && toTrack !== track.serial) return;
    const message = messages.get(index);
    const { sendCallId, receiveCallId, sentAt } = message;
    // Each request that MPI_Startall starts has a call id of its own.
    const started = startsSeveral && sentAt >= begin && sentAt <= end;
    const sends = fromTrack === track.serial && (sendCallId === value || started);
    if (sends || (toTrack === track.serial && receiveCallId === value)) found.push(message);
  });
  return found;
}

async function showMessage(
  timeline: Timeline,
  message: StoredMessage,
  span: Span,
  rowOf: Int16Array,
): Promise<ShownMessage> {
  const { sentAt, receivedAt, fromTrack, toTrack, sendCallId } = message;
  const { tracks } = timeline.spans;
  const [sender = -1, receiver = -1] = [tracks[fromTrack]?.process, tracks[toTrack]?.process];
  const [fromRow = -1, toRow = -1] = [rowOf[fromTrack], rowOf[toTrack]];
  const buffers = await buffersOf(timeline.recording, sender, sentAt, sendCallId);
  const rankOf = (id: number): string => `rank ${processOf(timeline, id)?.rank ?? '?'}`;
  const late = sentAt - span.begin;
  const description =
    toTrack === span.track.serial && message.receiveCallId === span.value
      ? `from ${rankOf(sender)}, sent ${formatSeconds(Math.abs(late))} ${late > 0 ? 'into' : 'before'} this call`
      : `to ${rankOf(receiver)}, received ${formatSeconds(receivedAt - sentAt)} later`;
  return {
    text: `${formatBytes(message.bytes)} with tag ${message.tag} ${description}`,
    arrow: fromRow < 0 || toRow < 0 ? null : { from: sentAt, to: receivedAt, fromRow, toRow },
    buffer: buffers.find(({ direction }) => direction === 'send') ?? null,
  };
}

/**
 * A call's buffers. They are found by time and not by site, since the data of `MPI_Start` is recorded under the
 * call that made the request.
 */
async function buffersOf(
  recording: Recording,
  process: number,
  time: number,
  callId: number,
): Promise<ShownBufferLink[]> {
  for (const slack of CLOCK_SLACKS) {
    const query = { processes: [process], since: time - slack, limit: CAPTURES_SEARCHED };
    const own = (await recording.captures(query)).captures.filter((capture) => capture.callId === callId);
    if (own.length > 0)
      return own.map(({ id, direction, site }) => ({ siteKey: site.key, process, direction, capture: id }));
  }
  return [];
}

function processOf({ snapshot }: Timeline, id: number): Process | undefined {
  return snapshot.processes.find((process) => process.id === id);
}

function nameProcess(timeline: Timeline, id: number): string {
  const process = processOf(timeline, id);
  return process ? titleOfProcess(process) : '';
}
