import type { JobSnapshot } from '../../core/job';
import { Pacer } from '../../core/pacer';
import type { Recording } from '../../core/recording';
import { JobExchanges } from './exchanges';
import { describeGaps, describeStops } from './notes';
import type { SiteWaiting, Waiting } from './shown';
import { withUnfinishedWaits } from './unfinished-waits';
import { waitingBySite, worldsOf } from './waiting';
import { TraceWalk } from './walk';

/** Streams through the whole recording without keeping it in memory. */
export async function readWaiting(recording: Recording): Promise<Waiting> {
  const exchanges = new JobExchanges();
  for await (const { process, records } of new TraceWalk(recording).pages({}))
    exchanges.add(process, records);
  return reportWaiting(recording.snapshot, exchanges, new Pacer());
}

export async function reportWaiting(
  snapshot: JobSnapshot,
  exchanges: JobExchanges,
  pacer: Pacer,
): Promise<Waiting> {
  const worlds: SiteWaiting[][] = [];
  for (const [world, processes] of worldsOf(snapshot)) {
    const tallies = withUnfinishedWaits(exchanges.worlds.get(world)?.tallies ?? new Map(), processes);
    worlds.push(await waitingBySite(processes, tallies, pacer));
  }
  return {
    sites: worlds.flat().sort((a, b) => b.waitedSeconds - a.waitedSeconds || b.seconds - a.seconds),
    notes: [...describeGaps(snapshot), ...describeStops(exchanges.stops)],
  };
}
