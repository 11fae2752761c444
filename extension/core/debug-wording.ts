import { groupBy } from './collections';
import type { Focus, RankStatus } from './debugging';
import { nameRanks } from './rank-set';

/** `all ranks`, `ranks 0, 4–7`, `edge (ranks 0, 3)`. */
export function nameFocus(focus: Focus): string {
  if (focus.kind !== 'set') return focus.kind === 'all' ? 'all ranks' : 'the selected rank';
  return focus.name ? `${focus.name} (${nameRanks(focus.ranks)})` : nameRanks(focus.ranks);
}

/** For each group of ranks that wait alike, words such as `Rank 0 waits in MPI_Barrier for ranks 1–3`. */
export function describeWaits(ranks: readonly RankStatus[]): string[] {
  const waiters = ranks.flatMap(({ rank, waiting }) => (waiting ? { rank, ...waiting } : []));
  return [...groupBy(waiters, ({ call, ranks: lacked }) => `${call} ${lacked.join()}`).values()].map(
    (alike) => {
      const [{ call, ranks: lacked }] = alike;
      const who = nameRanks(alike.map(({ rank }) => rank)).replace('r', 'R');
      return `${who} ${alike.length === 1 ? 'waits' : 'wait'} in ${call} for ${nameRanks(lacked)}`;
    },
  );
}
