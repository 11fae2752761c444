import pLimit from 'p-limit';
import type { Process } from '../../core/job';
import { Pacer } from '../../core/pacer';
import type { Recording } from '../../core/recording';
import { killTimeOf, type RankTime, timeOf } from './rank-time';
import { type AwaitedLine, waitingByRank } from './rank-waiting';
import { JobTracker, type WorldTracker } from './tracker';
import { withUnfinishedWaits } from './unfinished-waits';
import { worldsOf } from './waiting';
import { TraceWalk, type Work } from './walk';

/** A difference below this share of the launch's time, or below `NOISE_SECONDS`, makes no rank slow. */
const SLOW_SHARE = 0.1;
/** What the scheduler alone may cost a rank of a short job. */
const NOISE_SECONDS = 0.1;
/** Ranks are named beside the slowest if they have this much of its lead over the median. */
const NEAR_SLOWEST = 2 / 3;
/** A line is listed if the wait there is this share of the launch's time. */
const LINE_SHARE = 0.05;
const MAX_LINES = 3;
/** An estimate within this share of the launch's time does not show in a figure. */
const NEGLIGIBLE_SHARE = 0.001;

export interface RankBalance extends RankTime {
  readonly process: Process;
  /** The part of `inMpi` in which a rank that it needed had not yet come. */
  readonly waiting: number;
  readonly waitingIsExact: boolean;
  readonly slow: boolean;
  /** Where the others waited longest for it. */
  readonly awaitedAt: readonly (AwaitedLine & { readonly isExact: boolean })[];
}

export interface LaunchBalance {
  readonly world: number;
  readonly ranks: readonly RankBalance[];
  /** Those of the rank with the most. */
  readonly seconds: number;
  /** Of the ranks' time outside MPI. */
  readonly outside: Spread;
}

interface Spread {
  readonly mean: number;
  readonly median: number;
  readonly most: number;
}

/** Tells which ranks keep the others waiting. Each read of a running job continues where the last one stopped. */
export class BalanceReader {
  private tracker = new JobTracker();
  private walk: TraceWalk;
  private readonly worlds = new Map<number, number>();
  private readonly mutex = pLimit(1);

  constructor(private readonly recording: Recording) {
    this.walk = new TraceWalk(recording);
  }

  read(work: Work = {}): Promise<LaunchBalance[]> {
    return this.mutex(async () => {
      const { recording } = this;
      const { snapshot } = recording;
      const processes = snapshot.processes.filter(({ mpi }) => mpi);
      // Launches may be renumbered while they start, and what was matched so far is then wrong.
      if (processes.some(({ id, world }) => (this.worlds.get(id) ?? world) !== world))
        [this.tracker, this.walk] = [new JobTracker(), new TraceWalk(recording)];
      for (const { id, world } of processes) this.worlds.set(id, world);
      for await (const { process, records } of this.walk.pages(work, processes))
        this.tracker.add(process, records);
      const pacer = new Pacer(work.signal);
      const launches: LaunchBalance[] = [];
      for (const [world, launch] of worldsOf(snapshot)) {
        if (launch.every(({ sites }) => sites.length === 0)) continue;
        launches.push({
          world,
          ...(await balanceOf(recording, launch, this.tracker.worlds.get(world), pacer)),
        });
      }
      return launches;
    });
  }
}

async function balanceOf(
  recording: Recording,
  launch: readonly Process[],
  tracker: WorldTracker | undefined,
  pacer: Pacer,
): Promise<Omit<LaunchBalance, 'world'>> {
  const killTime = killTimeOf(recording.snapshot, launch);
  const times: TimedRank[] = [];
  for (const process of launch) {
    times.push({ process, ...timeOf(recording, process, tracker, killTime) });
    if (pacer.due) await pacer.rest();
  }
  const seconds = times.reduce((most, time) => Math.max(most, time.seconds), 0);
  const slow = findSlowRanks(times, seconds);
  // A thread beside the first may wait for a message by design, however fast the other ranks are.
  const delayed = times.filter(
    ({ process, doubt }) => slow.size > 0 && !slow.has(process.rank) && doubt !== 'threads',
  );
  const blame = { slow, delayed: new Set(delayed.map(({ process }) => process.rank)) };
  const tallies = withUnfinishedWaits(tracker?.tallies ?? new Map(), launch);
  const waitingOf = await waitingByRank(launch, tallies, blame, pacer);
  // Summed over thousands of ranks, mere jitter comes to seconds. So a rank that is not slow needs a long mean wait.
  const longWait = Math.max(LINE_SHARE * seconds, NOISE_SECONDS) * (launch.length - 1);
  const negligible = NEGLIGIBLE_SHARE * seconds;
  const ranks = times.map((time): RankBalance => {
    const { rank } = time.process;
    const { seconds: waited, inFinalize, unjudged, awaitedAt } = waitingOf(rank);
    return {
      ...time,
      seconds: time.seconds + inFinalize,
      // In a job with no other synchronisation, MPI_Finalize is where the early ranks wait.
      inMpi: time.inMpi + inFinalize,
      waiting: Math.min(time.inMpi, waited) + inFinalize,
      waitingIsExact: unjudged <= negligible,
      slow: slow.has(rank),
      awaitedAt: [...awaitedAt.values()]
        .filter((line) => line.seconds >= (slow.has(rank) ? LINE_SHARE * seconds : longWait))
        .sort((a, b) => b.seconds - a.seconds)
        .slice(0, MAX_LINES)
        .map((line) => ({ ...line, isExact: line.estimated <= negligible })),
    };
  });
  return { ranks, seconds, outside: spreadOf(times) };
}

type TimedRank = Pick<RankBalance, 'process'> & RankTime;

/**
 * The ranks with clearly more time outside MPI than the median. Waits would not tell, since a rank that waits for a
 * slow one is late for the next.
 */
function findSlowRanks(ranks: readonly TimedRank[], seconds: number): Set<number> {
  // A rank whose record stopped early would make all others look slow.
  const known = ranks.filter(({ process }) => process.state !== 'unknown');
  const { median, most } = spreadOf(known);
  const lead = Math.max(SLOW_SHARE * seconds, NOISE_SECONDS, NEAR_SLOWEST * (most - median));
  const ahead = known.filter(({ outside }) => outside - median >= lead);
  // A rank that sleeps between polls is outside MPI for as long as the one that it waits for.
  const working = ahead.filter(({ doubt }) => doubt !== 'polls');
  return new Set((working.length > 0 ? working : ahead).map(({ process }) => process.rank));
}

function spreadOf(ranks: readonly RankTime[]): Spread {
  const sorted = Float64Array.from(ranks, ({ outside }) => outside).sort();
  return {
    mean: sorted.reduce((sum, outside) => sum + outside / sorted.length, 0),
    median: sorted[(sorted.length - 1) >> 1] ?? 0,
    most: sorted.at(-1) ?? 0,
  };
}
