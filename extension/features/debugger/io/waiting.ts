import type { RankStatus } from '../../../core/debugging';
import type { Process } from '../../../core/job';
import { nameRanks, sortedRanks, titleOfRanks } from '../../../core/rank-set';
import { placeOf } from '../../../core/wording';
import { groupWaits, nameTargets, findWaits, type Wait, World } from '../../hangs';

export interface BlockedRanks {
  readonly byRank: ReadonlyMap<number, RankStatus['waiting']>;
  readonly sentences: readonly string[];
}

/**
 * The ranks of one world that wait, directly or through others, for the ranks `stopped` in the debugger. The
 * `suspects` have been in one step for a while. If the recording does not say what they wait for, as in
 * `MPI_Init`, it is presumably the stopped ranks.
 */
export function findBlockedRanks(
  processes: readonly Process[],
  stopped: ReadonlySet<number>,
  suspects: ReadonlySet<number>,
): BlockedRanks {
  const waits = findWaits(new World(processes)).filter(({ process }) => !stopped.has(process.rank));
  const held = new Set(stopped);
  const blocked = new Set<Wait>();
  for (let before = -1; before < blocked.size;) {
    before = blocked.size;
    for (const wait of waits.filter((candidate) => !blocked.has(candidate))) {
      if (!wait.waitsFor.some(({ ranks }) => ranks.some((rank) => held.has(rank)))) continue;
      blocked.add(wait);
      held.add(wait.process.rank);
    }
  }
  const unexplained = waits.filter(
    ({ process, waitsFor }) => suspects.has(process.rank) && waitsFor.length === 0,
  );

  const byRank = new Map<number, RankStatus['waiting']>();
  const sentences = groupWaits([...blocked, ...unexplained]).map((alike) => {
    const { site } = alike.waits[0].call;
    const isGuess = alike.waitsFor.length === 0;
    const awaited = isGuess ? sortedRanks(stopped) : alike.waitsFor;
    for (const { process, waitsFor } of alike.waits) {
      const own = waitsFor.length > 0 ? sortedRanks(waitsFor.flatMap(({ ranks }) => ranks)) : awaited;
      byRank.set(process.rank, { call: site.call, ranks: own });
    }
    const who = `${titleOfRanks(alike.ranks)} ${alike.ranks.length > 1 ? 'wait' : 'waits'}`;
    const whom = isGuess ? `, presumably for ${nameRanks(awaited)}` : ` for ${nameTargets(alike)}`;
    return `${who} in ${site.call} (${placeOf(site)})${whom}${describeStopped(awaited, stopped)}.`;
  });
  return { byRank, sentences };
}

function describeStopped(awaited: readonly number[], stopped: ReadonlySet<number>): string {
  const among = awaited.filter((rank) => stopped.has(rank));
  if (among.length === 0) return '';
  const which = among.length === awaited.length ? 'which' : `of which ${nameRanks(among)}`;
  return `, ${which} ${among.length > 1 ? 'are' : 'is'} stopped in the debugger`;
}
