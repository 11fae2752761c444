import { byActivity } from '../../../core/activity';
import type { Process } from '../../../core/job';
import { titleOfProcesses } from '../../../core/launches';
import type { RankSets } from '../protocol';

const MAX_SETS = 6;

/** The largest set, and then the smallest, since those are the ranks that stand out. */
export function rankSetsOf(processes: readonly Process[]): RankSets {
  const ascending = [...byActivity(processes)].sort(([, a], [, b]) => a.length - b.length);
  const shown = [...ascending.splice(-1), ...ascending.splice(0, MAX_SETS - 1)];
  return {
    sets: shown.map(([activity, alike]) => ({
      process: alike[0]?.id ?? 0,
      ranks: titleOfProcesses(alike),
      activity,
    })),
    leftOut: ascending.reduce((sum, [, alike]) => sum + alike.length, 0),
  };
}
