import { callOf, hasCalled } from '../../core/calls';
import { hasEnded, type JobSnapshot, type Process } from '../../core/job';
import type { Recording } from '../../core/recording';
import type { ThreadEnd } from '../../core/trace';
import { isPoll, isSetUp } from './call-kinds';
import type { WorldTracker } from './tracker';

/** Threads whose calls add up to this share of the time are taken to have been in MPI at once. */
const OVERLAP_SHARE = 0.9;
/** A rank with fewer polls that found nothing does not wait that way. */
const MIN_EMPTY_POLLS = 10;

/** How a rank's time from `MPI_Init` to `MPI_Finalize` divides. It comes from counters, which sampling does not thin. */
export interface RankTime {
  /** Less than the sum of the two parts if several threads were in MPI at once. */
  readonly seconds: number;
  readonly outside: number;
  /** Without the calls that start and end MPI. */
  readonly inMpi: number;
  readonly emptyPolls: number;
  /**
   * Why `outside` is an estimate. `threads`: several called MPI. `end`: it is not known when the rank ended.
   * `polls`: the time between them may be idle.
   */
  readonly doubt: 'threads' | 'end' | 'polls' | null;
}

/** When a launch's killed ranks are taken to have ended, unless they have left a time of their own. */
export function killTimeOf({ description }: JobSnapshot, launch: readonly Process[]): number {
  const latest = launch.reduce((most, { until }) => Math.max(most, until), 0);
  const stoppedAt = description.end?.stoppedAt;
  return latest || (stoppedAt ? (Date.parse(stoppedAt) - Date.parse(description.startedAt)) / 1000 : 0);
}

export function timeOf(
  recording: Recording,
  process: Process,
  tracker: WorldTracker | undefined,
  killTime: number,
): RankTime {
  let [inMpi, setUp] = [0, 0];
  for (const { site, seconds } of process.sites) {
    if (isSetUp(site)) setUp += seconds;
    else if (callOf(site).library === 'mpi') inMpi += seconds;
  }
  const { startTime, threads } = recording.threadEnds(process);
  const begin = tracker?.initBegins.get(process.rank) ?? startTime;
  const returnedAt = threads.reduce((latest, thread) => Math.max(latest, thread.returnedAt), begin);
  const { currentCalls, crash, state, until, rank } = process;
  const finalized =
    hasCalled(process, 'finalize') && !currentCalls.some(({ site }) => callOf(site).family === 'finalize');
  const knownEnd = (): number | undefined => {
    if (finalized) return tracker?.finalizeEnds.get(rank) ?? returnedAt;
    if (state === 'unknown') return undefined;
    if (!hasEnded(process) || currentCalls.length > 0) return until;
    if (crash)
      return (crash.unixMicroseconds / 1000 - Date.parse(recording.snapshot.description.startedAt)) / 1000;
    return hasCalled(process, 'session-finalize') ? returnedAt : undefined;
  };
  const end = knownEnd();
  const likelyEnd = end ?? (state === 'killed' ? Math.max(returnedAt, killTime) : returnedAt);
  const seconds = likelyEnd - begin;
  const byThread =
    threads.length > 1 ? threads.map((thread) => mpiSecondsOf(thread, until)).filter(Boolean) : [];
  // Where calls overlap, as beside a thread that always waits for a message, only the first thread's count.
  const overlap = byThread.length > 1 && inMpi >= OVERLAP_SHARE * (seconds - setUp);
  const emptyPolls = countEmptyPolls(process);
  const polls = emptyPolls >= MIN_EMPTY_POLLS ? 'polls' : null;
  return {
    seconds: Math.max(0, seconds - setUp),
    outside: Math.max(0, seconds - (overlap ? (byThread[0] ?? 0) : setUp + inMpi)),
    inMpi,
    emptyPolls,
    doubt: byThread.length > 1 ? 'threads' : (polls ?? (end === undefined ? 'end' : null)),
  };
}

/** A poll that finds nothing counts among its site's calls, but not as progress. */
export function countEmptyPolls({ sites, progress }: Process): number {
  if (!sites.some(({ site }) => isPoll(site))) return 0;
  return Math.max(
    0,
    sites.reduce((sum, { calls }) => sum + calls, -progress),
  );
}

function mpiSecondsOf({ mpiSeconds, unfinished }: ThreadEnd, until: number): number {
  const isInMpi = unfinished && callOf(unfinished.site).library === 'mpi';
  return mpiSeconds() + (isInMpi ? Math.max(0, until - unfinished.begin) : 0);
}
