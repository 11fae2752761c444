import type { CallSite } from '../../core/call-site';
import { callOf, isBroadcast } from '../../core/calls';
import type { Capture, Direction } from '../../core/capture';
import type { Process } from '../../core/job';
import type { OneCall } from '../../core/one-call';
import type { Recording } from '../../core/recording';
import { orErrorMessage, type CaptureCache } from './capture-cache';
import {
  callNumbered,
  counterpartOf,
  instanceOn,
  latestIn,
  placeAt,
  placeOf,
  seriesAt,
  type Place,
  type Series,
} from './history';
import type { BufferChoice } from './shown';
import type { SiteUse } from './sites';

const DIRECTIONS: readonly Direction[] = ['send', 'receive'];

export interface Located {
  /** Not the chosen one, if the chosen rank came to the same collective from another line. */
  readonly site: CallSite;
  readonly process: Process;
  /** Those that can be chosen. */
  readonly directions: readonly Direction[];
  readonly direction: Direction;
  readonly place: Place | null;
}

/** The buffer that a choice leads to. Another rank shows its part in the same collective, root or not. */
export async function locate(
  cache: CaptureCache,
  use: SiteUse,
  choice: BufferChoice,
): Promise<Located | null> {
  const { recording } = cache;
  const { at } = choice;
  const anchor = at && 'id' in at ? await orErrorMessage(cache.capture(at)) : undefined;
  const known = typeof anchor === 'string' ? undefined : anchor;
  const joined = await joinedCapture(recording, use, choice, known);
  const process =
    joined?.process ?? use.processes.find(({ id }) => id === choice.process) ?? use.processes[0];
  if (!process) return null;
  const site = joined?.site ?? use.site;
  const latest = await Promise.all(
    DIRECTIONS.map((one) => latestIn(recording, seriesAt(site, process, one))),
  );
  const directions = DIRECTIONS.filter((_, index) => latest[index]);
  const wanted = joined?.direction ?? choice.direction ?? known?.direction;
  const direction =
    directions.find((one) => one === wanted) ?? directions.at(callOf(site).keepsWindow ? -1 : 0) ?? 'send';
  const series = seriesAt(site, process, direction);

  const chosen = async (): Promise<Place | null> => {
    if (at && 'position' in at) return placeAt(recording, series, at.position);
    if (typeof anchor === 'string') return placeAt(recording, series, 0);
    const capture =
      joined ??
      (at && 'call' in at
        ? await captureOfCall(recording, series, site, process, at.call)
        : known && (isIn(series, known) ? known : await counterpartOf(recording, known, series)));
    const place = capture && (await placeOf(recording, capture));
    return place ? { ...place, capture } : null;
  };
  const place = (await chosen()) ?? latest[DIRECTIONS.indexOf(direction)] ?? null;
  if (!place || !isBroadcast(site)) return { site, process, directions, direction, place };
  return { site, process, directions: [place.capture.direction], direction: place.capture.direction, place };
}

/** The chosen rank's buffer in the collective that another rank was showing. */
async function joinedCapture(
  recording: Recording,
  use: SiteUse,
  choice: BufferChoice,
  anchor: Capture | undefined,
): Promise<Capture | undefined> {
  const process = recording.snapshot.processes.find(({ id }) => id === choice.process);
  const [first] = use.processes;
  if (!process || !first || (anchor?.process.id === process.id && anchor.site.key === use.site.key))
    return undefined;
  const newest = { sites: [use.site.key], processes: [first.id], newestFirst: true, limit: 1 };
  const callsHere = use.processes.some(({ id }) => id === process.id);
  const like = anchor ?? (callsHere ? undefined : (await recording.captures(newest)).captures[0]);
  if (like?.process.world !== process.world) return undefined;
  const instance = await instanceOn(recording, like, process);
  return instance.find(({ direction }) => direction === (choice.direction ?? like.direction)) ?? instance[0];
}

async function captureOfCall(
  recording: Recording,
  series: Series,
  site: CallSite,
  process: Process,
  { number = NaN, collective }: OneCall,
): Promise<Capture | null> {
  const communicator = process.communicators.find(({ id }) => id === collective?.communicator);
  if (!collective || !communicator) return callNumbered(recording, series, number);
  const instance = await instanceOn(
    recording,
    { site, communicator, sequence: collective.sequence },
    process,
  );
  return instance.find((capture) => isIn(series, capture)) ?? null;
}

function isIn({ siteKey, process, direction }: Series, capture: Capture): boolean {
  return (
    capture.site.key === siteKey &&
    capture.process.id === process &&
    capture.direction === (direction ?? capture.direction)
  );
}
