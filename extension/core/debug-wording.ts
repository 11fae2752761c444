import { groupBy } from './collections';
import type { Focus, RankStatus } from './debugging';
import { nameRanks, titleOfRanks } from './rank-set';
import type { SourceLocation } from './source';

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

/** `stopped in the debugger` or `2 of 4 ranks stopped in the debugger`; undefined if none is. */
export function describeStopped(ranks: readonly RankStatus[] = []): string | undefined {
  const living = ranks.filter(({ state }) => state !== 'exited');
  const stopped = living.filter(({ state }) => state === 'stopped').length;
  if (stopped === 0) return undefined;
  return `${stopped < living.length ? `${stopped} of ${ranks.length} ranks ` : ''}stopped in the debugger`;
}

/** What has stopped some ranks, other than a step or a breakpoint on code. */
export interface StopCause {
  readonly description: string;
  readonly isFault: boolean;
  readonly places: readonly { readonly ranks: string; readonly location: SourceLocation | null }[];
}

/** Faults first. */
export function causesOfStops(ranks: readonly RankStatus[]): StopCause[] {
  const stopped = ranks.flatMap(({ rank, cause, location }) => (cause ? { rank, location, ...cause } : []));
  return [...groupBy(stopped, ({ description }) => description).values()]
    .map((alike) => ({
      description: alike[0].description,
      isFault: alike[0].isFault,
      places: [...groupBy(alike, ({ location }) => JSON.stringify(location)).values()].map((here) => ({
        ranks: titleOfRanks(here.map(({ rank }) => rank)),
        location: here[0].location,
      })),
    }))
    .sort((a, b) => Number(b.isFault) - Number(a.isFault));
}
