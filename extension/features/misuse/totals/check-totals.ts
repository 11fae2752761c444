import { type Family, hasCalled } from '../../../core/calls';
import type { Process } from '../../../core/job';
import { Pacer } from '../../../core/pacer';
import type { Recording } from '../../../core/recording';
import type { Occurrence } from '../finding-collector';
import { checkCollectives } from './collectives';
import { CountedRank, Route } from './counted-rank';
import { checkTypes } from './message-types';
import { findTruncations } from './truncations';

const COUNTED_FAMILIES: readonly Family[] = ['send', 'receive', 'sendrecv', 'collective'];

export interface TotalsResult {
  readonly faults: readonly Occurrence[];
  /** The ranks with messages whose types may have differed unnoticed. */
  readonly uncheckedMessages: ReadonlySet<number>;
  /** Likewise for collectives. */
  readonly uncheckedCollectives: ReadonlySet<number>;
}

/** Finds mismatches by the totals of a launch that has ended. These cover all calls, whatever events there are. */
export async function checkTotals(
  recording: Recording,
  processes: readonly Process[],
  signal?: AbortSignal,
): Promise<TotalsResult> {
  const pacer = new Pacer();
  const ranks = new Map<number, CountedRank>();
  const uncounted: number[] = [];
  for (const process of processes) {
    const totals =
      process.probeFailures.length > 0 || signal?.aborted ? null : await recording.messageTotals(process);
    // The first release wrote none.
    const isMissing =
      totals?.rows.length === 0 && COUNTED_FAMILIES.some((family) => hasCalled(process, family));
    if (totals && !isMissing) ranks.set(process.rank, new CountedRank(process, totals));
    else uncounted.push(process.rank);
  }
  const faults: Occurrence[] = [];
  const report = (fault: Occurrence): void => void faults.push(fault);
  const uncheckedMessages = new Set(uncounted);
  const routes = routesOf(ranks);
  for (const route of routes) {
    if (signal?.aborted || !(await checkTypes(route, report)))
      uncheckedMessages.add(route.sender.rank).add(route.receiver.rank);
    if (pacer.due) await pacer.rest();
  }
  const firstCrash = processes.reduce(
    (time, { crash }) => Math.min(time, crash?.unixMicroseconds ?? time),
    Infinity,
  );
  for (const rank of ranks.values()) {
    const { crash, metadata } = rank.process;
    if (signal?.aborted || (!crash && metadata.about('message.truncated').length === 0)) continue;
    const incoming = routes.filter(({ receiver }) => receiver === rank);
    faults.push(...(await findTruncations(rank, incoming, crash?.unixMicroseconds === firstCrash)));
  }
  const uncompared = await checkCollectives([...ranks.values()], report);
  return { faults, uncheckedMessages, uncheckedCollectives: new Set([...uncounted, ...uncompared]) };
}

function routesOf(ranks: ReadonlyMap<number, CountedRank>): Route[] {
  const routes = new Map<string, Route>();
  for (const own of ranks.values()) {
    for (const { kind, peer } of own.totals.rows) {
      const other = kind === 'collective' ? undefined : ranks.get(peer ?? -1);
      if (!other) continue;
      const [sender, receiver] = kind === 'sent' ? [own, other] : [other, own];
      const key = `${sender.rank} ${receiver.rank}`;
      if (!routes.has(key)) routes.set(key, new Route(sender, receiver));
    }
  }
  return [...routes.values()];
}
