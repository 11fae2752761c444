import type { Capture } from '../../core/capture';
import type { CurrentCall, PendingRequest } from '../../core/job';
import type { Recording } from '../../core/recording';
import { callNumbered, latestIn, placeAt, placeOf, type Series } from '../buffers';
import { progressOf } from './progress';
import { hasAllBuffers, type Reduction } from './reduction';
import { reductionsOf } from './search';

/**
 * How many of the newest calls to search, in turn. Ranks are read one after another, so a busy job's newest calls
 * are seldom there for all of them.
 */
const LOOK_BACK = [4, 32, 160];
/** A shorter wait is the ordinary skew between ranks, and showing it would only flicker. */
const NOTABLE_WAIT_SECONDS = 1;

/**
 * The captures by which to follow a process's calls: its inputs, or its results if it sends nothing, like the root
 * on an intercommunicator.
 */
export async function seriesAt(recording: Recording, siteKey: string, process: number): Promise<Series> {
  const sends: Series = { siteKey, process, direction: 'send' };
  return (await latestIn(recording, sends)) ? sends : { ...sends, direction: 'receive' };
}

/** The reduction that ranks are stuck in, or else the newest that has every member's buffers. */
export async function newestReduction(recording: Recording, series: Series): Promise<Reduction | null> {
  const stuck = await stuckReduction(recording, series);
  if (stuck) return stuck;
  const query = { sites: [series.siteKey], processes: [series.process], direction: series.direction };
  let newest: Reduction | undefined;
  for (const limit of LOOK_BACK) {
    const { total, captures } = await recording.captures({ ...query, newestFirst: true, limit });
    const reductions = await reductionsOf(recording, captures);
    [newest] = reductions;
    const whole = reductions.find(hasAllBuffers);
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
  const before = await callNumbered(recording, series, callNumber);
  if (!before || side === 'before' || before.callNumber >= callNumber) return before;
  const place = await placeOf(recording, before);
  return (place && (await placeAt(recording, series, place.position + 1)))?.capture ?? before;
}

/**
 * The reduction that ranks are stuck in. It is found through a waiting rank, since the followed rank may be the
 * missing one.
 */
async function stuckReduction(recording: Recording, { siteKey, process }: Series): Promise<Reduction | null> {
  const { phase, description, processes } = recording.snapshot;
  const now = (Date.now() - Date.parse(description.startedAt)) / 1000;
  const longAgo = phase === 'running' ? now - NOTABLE_WAIT_SECONDS : Infinity;
  const followed = processes.find(({ id }) => id === process);
  const isLongWait = ({ site, since, communicator }: CurrentCall | PendingRequest): boolean =>
    site.key === siteKey &&
    (since ?? Infinity) < longAgo &&
    [communicator?.members, communicator?.remoteMembers].some((ranks) =>
      ranks?.includes(followed?.rank ?? NaN),
    );
  const waiter = processes.find(
    ({ world, currentCalls, pendingRequests }) =>
      world === followed?.world && (currentCalls.some(isLongWait) || pendingRequests.some(isLongWait)),
  );
  const latest = waiter && (await latestIn(recording, { siteKey, process: waiter.id, direction: 'send' }));
  const [reduction] = latest ? await reductionsOf(recording, [latest.capture]) : [];
  return reduction && (await progressOf(recording, reduction)).status === 'in-progress' ? reduction : null;
}
