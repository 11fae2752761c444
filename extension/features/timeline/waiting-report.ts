import type { JobSnapshot } from '../../core/job';
import { Pacer } from '../../core/pacer';
import type { Recording } from '../../core/recording';
import { describeGaps, describeStops } from './notes';
import { JobTracker } from './tracker';
import { withUnfinishedWaits } from './unfinished-waits';
import type { SiteWaiting, Waiting } from './views';
import { waitingBySite, worldsOf } from './waiting';
import { TraceWalk } from './walk';

/** Streams through the whole recording without keeping it in memory. */
export async function readWaiting(recording: Recording): Promise<Waiting> {
  const tracker = new JobTracker();
  for await (const { process, records } of new TraceWalk(recording).pages({})) tracker.add(process, records);
  return reportWaiting(recording.snapshot, tracker, new Pacer());
}

export async function reportWaiting(
  snapshot: JobSnapshot,
  tracker: JobTracker,
  pacer: Pacer,
): Promise<Waiting> {
  const worlds: SiteWaiting[][] = [];
  for (const [world, processes] of worldsOf(snapshot)) {
    const tallies = withUnfinishedWaits(tracker.worlds.get(world)?.tallies ?? new Map(), processes);
    worlds.push(await waitingBySite(processes, tallies, pacer));
  }
  return {
    sites: worlds.flat().sort((a, b) => b.waitedSeconds - a.waitedSeconds || b.seconds - a.seconds),
    notes: [...describeGaps(snapshot), ...describeStops(tracker.stops)],
  };
}
