import { remember } from '../../core/collections';
import type { Process } from '../../core/job';
import { secondsSoFar } from '../../core/totals';
import { lineKeyOf } from '../../core/sites';
import { type RankGroup, findWaits, World } from '../hangs';
import { SiteTally } from './waiting';

/**
 * One world's tallies, with the calls added that have not returned and still wait for other ranks. It is not known
 * which of those ranks will arrive last, so the wait is divided evenly among them.
 */
export function withUnfinishedWaits(
  finished: ReadonlyMap<string, SiteTally>,
  processes: readonly Process[],
): Map<string, SiteTally> {
  const tallies = new Map(finished);
  const copies = new Map<string, SiteTally>();
  // Sum by group, since thousands of ranks may wait for the same thousands.
  const shares = new Map<SiteTally, Map<RankGroup, number>>();
  const members = new Map<RankGroup, Set<number>>();
  for (const { process, call, waitsFor } of findWaits(new World(processes))) {
    const seconds = secondsSoFar(call, process.until);
    // A receive from MPI_ANY_SOURCE waits for every rank but its own.
    const withSelf = waitsFor.filter(
      (group) =>
        group.ranks.length > 1 && remember(members, group, () => new Set(group.ranks)).has(process.rank),
    );
    const lacked = waitsFor.reduce((sum, { ranks }) => sum + ranks.length, -withSelf.length);
    if (seconds === 0 || lacked === 0) continue;
    const key = lineKeyOf(call.site);
    const tally = remember(copies, key, () => copyOf(finished.get(key)));
    tallies.set(key, tally);
    tally.count(process.rank, seconds, seconds);
    const groups = remember(shares, tally, () => new Map<RankGroup, number>());
    for (const group of waitsFor) add(groups, group, seconds / lacked);
    add(tally.waitedFor, process.rank, (-withSelf.length * seconds) / lacked);
  }
  for (const [{ waitedFor }, groups] of shares) {
    for (const [{ ranks }, seconds] of groups)
      for (const rank of ranks) if (rank >= 0) add(waitedFor, rank, seconds);
  }
  return tallies;
}

function copyOf(tally = new SiteTally()): SiteTally {
  const byRank = new Map([...tally.byRank].map(([rank, own]) => [rank, { ...own }]));
  return Object.assign(new SiteTally(), tally, { waitedFor: new Map(tally.waitedFor), byRank });
}

function add<Key>(sums: Map<Key, number>, key: Key, amount: number): void {
  sums.set(key, (sums.get(key) ?? 0) + amount);
}
