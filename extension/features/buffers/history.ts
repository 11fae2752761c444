import type { CallSite } from '../../core/call-site';
import { callOf, isBroadcast } from '../../core/calls';
import type { Capture, CaptureQuery, Direction } from '../../core/capture';
import { isMember } from '../../core/handles';
import type { JobSnapshot, Process } from '../../core/job';
import type { Recording } from '../../core/recording';

/** The captures of one call site, rank and direction, in the order of time. */
export interface Series {
  readonly siteKey: string;
  /** A `Process.id`. */
  readonly process: number;
  /** Absent for a broadcast, whose captures are one series. */
  readonly direction?: Direction | undefined;
}

export interface Place {
  readonly capture: Capture;
  /** The index in its series, from 0. It decreases when older captures are evicted. */
  readonly position: number;
  readonly total: number;
}

export function seriesOf({ site, process, direction }: Capture): Series {
  return seriesAt(site, process, direction);
}

export function seriesAt(site: CallSite, process: Process, direction: Direction): Series {
  return { siteKey: site.key, process: process.id, direction: isBroadcast(site) ? undefined : direction };
}

export async function latestIn(recording: Recording, series: Series): Promise<Place | null> {
  const { total, captures } = await recording.captures({ ...queryOf(series), newestFirst: true });
  return captures[0] ? { capture: captures[0], position: total - 1, total } : null;
}

export async function placeAt(recording: Recording, series: Series, position: number): Promise<Place | null> {
  const { total, captures } = await recording.captures({ ...queryOf(series), skip: Math.max(0, position) });
  return captures[0] ? { capture: captures[0], position: Math.max(0, position), total } : null;
}

/** Where a capture is in its series; if it has been evicted, the nearest one. */
export async function placeOf(recording: Recording, capture: Capture): Promise<Place | null> {
  const atOrBefore = (other: Capture): boolean =>
    other.time < capture.time || (other.time === capture.time && other.id <= capture.id);
  return lastWhere(recording, seriesOf(capture), atOrBefore);
}

/**
 * The matching capture in another series: the same collective instance, else the call with the same number,
 * else the nearest earlier call.
 */
export async function counterpartOf(
  recording: Recording,
  capture: Capture,
  series: Series,
): Promise<Capture | null> {
  const { communicator, sequence, callNumber } = capture;
  if (communicator && sequence > 0) {
    const sequences = { from: sequence, to: sequence };
    const [same] = (await recording.captures({ ...queryOf(series), communicator, sequences })).captures;
    if (same) return same;
  }
  return callNumbered(recording, series, callNumber);
}

/** The call with this number, else the nearest earlier one. */
export async function callNumbered(
  recording: Recording,
  series: Series,
  callNumber: number,
): Promise<Capture | null> {
  if (Number.isNaN(callNumber)) return null;
  // If every call was kept, the call number gives the position.
  const guess = (await placeAt(recording, series, callNumber - 1))?.capture;
  if (guess?.callNumber === callNumber) return guess;
  return (await lastWhere(recording, series, (other) => other.callNumber <= callNumber))?.capture ?? null;
}

export function isSameInstance(a: Capture, b: Capture): boolean {
  return a.sequence === b.sequence && a.communicator?.id === b.communicator?.id;
}

/** A process's buffers in the same collective instance as `capture`, from whichever line it came. */
export async function instanceOn(
  recording: Recording,
  { site, communicator, sequence }: Pick<Capture, 'site' | 'communicator' | 'sequence'>,
  process: Process,
): Promise<readonly Capture[]> {
  const sites = sitesLike(site, process);
  if (!communicator || sequence <= 0 || sites.length === 0) return [];
  const sequences = { from: sequence, to: sequence };
  return (await recording.captures({ processes: [process.id], sites, communicator, sequences, limit: 2 }))
    .captures;
}

/** The processes that call from the capture's site, and those that may have joined its collective from another. */
export function callersOf(
  { processes }: JobSnapshot,
  { site, process, communicator, sequence }: Capture,
): Process[] {
  const mayHaveJoined = (other: Process): boolean =>
    sequence > 0 &&
    communicator !== null &&
    isMember(communicator, other.rank) &&
    sitesLike(site, other).length > 0;
  return processes.filter(
    (other) =>
      other.world === process.world &&
      (other.sites.some((totals) => totals.site.key === site.key) || mayHaveJoined(other)),
  );
}

function sitesLike(like: CallSite, { sites }: Process): string[] {
  const { standardName } = callOf(like);
  return sites.flatMap(({ site }) => (callOf(site).standardName === standardName ? site.key : []));
}

/** The exact number of calls from a site, including those whose buffers were not kept. */
export function callsAt(process: Process, siteKey: string): number {
  return process.sites.find(({ site }) => site.key === siteKey)?.calls ?? 0;
}

/** Whether some calls are missing from a series that has `kept` captures. */
export function isSampled(process: Process, siteKey: string, kept: number): boolean {
  return process.dropped > 0 && kept !== callsAt(process, siteKey);
}

/** Binary search for the last capture that satisfies `holds`. Returns the first capture if none does. */
async function lastWhere(
  recording: Recording,
  series: Series,
  holds: (capture: Capture) => boolean,
): Promise<Place | null> {
  const latest = await latestIn(recording, series);
  if (!latest || holds(latest.capture)) return latest;
  let found: Place | null = null;
  for (let [low, high] = [0, latest.position - 1]; low <= high;) {
    const middle = Math.floor((low + high) / 2);
    const place = await placeAt(recording, series, middle);
    if (place && holds(place.capture)) [found, low] = [place, middle + 1];
    else high = middle - 1;
  }
  return found ?? placeAt(recording, series, 0);
}

function queryOf({ siteKey, process, direction }: Series): CaptureQuery {
  return { sites: [siteKey], processes: [process], direction, limit: 1 };
}
