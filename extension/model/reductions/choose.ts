import { counterpartOf, latestIn, placeAt, placeOf, type Series } from '../buffers/history';
import type { Capture } from '../capture';
import type { Recording } from '../recording';
import { progressOf } from './progress';
import { isWhole, type Reduction } from './reduction';
import { reductionsOf } from './search';

/** Ranks are read one after another, so the newest calls of a busy job are seldom there for all of them. */
const LOOK_BACK = [4, 32, 160];
/** A shorter wait is the ordinary skew between ranks, and showing it would only flicker. */
const NOTABLE_WAIT_SECONDS = 1;

/** The root of an intercommunicator's reduction sends nothing, so it is followed by what it receives. */
export async function seriesAt(recording: Recording, siteKey: string, process: number): Promise<Series> {
  const sends: Series = { siteKey, process, direction: 'send' };
  return (await latestIn(recording, sends)) ? sends : { ...sends, direction: 'receive' };
}

/** The one that ranks are stuck in, or else the newest that is there for every member. */
export async function newestReduction(recording: Recording, series: Series): Promise<Reduction | null> {
  const query = { sites: [series.siteKey], processes: [series.process], direction: series.direction };
  let newest: Reduction | undefined;
  for (const limit of LOOK_BACK) {
    const { total, captures } = await recording.captures({ ...query, newestFirst: true, limit });
    const reductions = await reductionsOf(recording, captures);
    [newest] = reductions;
    if (newest && !isWhole(newest) && (await isStuck(recording, newest))) return newest;
    const whole = reductions.find(isWhole);
    if (whole) return whole;
    if (total <= limit) break;
  }
  return newest ?? null;
}

/** The kept call with this number, or else the nearest on the given side, or else on the other. */
export async function callNear(
  recording: Recording,
  series: Series,
  callNumber: number,
  side: 'before' | 'after',
): Promise<Capture | null> {
  const latest = await latestIn(recording, series);
  const before =
    latest && (await counterpartOf(recording, { ...latest.capture, sequence: 0, callNumber }, series));
  if (!before || side === 'before' || before.callNumber >= callNumber) return before;
  const place = await placeOf(recording, before);
  return (place && (await placeAt(recording, series, place.position + 1)))?.capture ?? before;
}

async function isStuck(recording: Recording, reduction: Reduction): Promise<boolean> {
  const { phase, description } = recording.snapshot;
  const waited = (Date.now() - Date.parse(description.startedAt)) / 1000 - reduction.capture.time;
  if (phase === 'running' && waited < NOTABLE_WAIT_SECONDS) return false;
  return (await progressOf(recording, reduction)).status === 'in-progress';
}
