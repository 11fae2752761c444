import { remember } from '../../core/collections';
import { hasEnded, type Process } from '../../core/job';
import type { RankGroup } from './dependency';
import { hasFinalized, type Wait } from './waits';
import type { World } from './world';

/** A node of an AND/OR graph. It is satisfied once `missing` more of its inputs are. */
interface Condition {
  missing: number;
  readonly outputs: Condition[];
}

/**
 * The waits that can never end, each with only the ranks that will never arrive. It starts from every rank that
 * may make progress by itself, and releases each wait that those could satisfy. So any doubt counts against a
 * deadlock.
 */
export function findStuck(world: World, waits: readonly Wait[]): Wait[] {
  const satisfied: Condition[] = [];
  const condition = (missing: number, inputs: readonly Condition[]): Condition => {
    const made = { missing, outputs: [] };
    for (const input of inputs) input.outputs.push(made);
    if (missing === 0) satisfied.push(made);
    return made;
  };
  const rankConditions = new Map<number, Condition>();
  const ofRank = (rank: number): Condition =>
    remember(rankConditions, rank, () => condition(mayProgress(world.byRank.get(rank)) ? 0 : 1, []));
  const groupConditions = new Map<RankGroup, Condition>();
  const ofGroup = (group: RankGroup): Condition =>
    remember(groupConditions, group, () =>
      condition(group.mode === 'all' ? group.ranks.length : 1, group.ranks.map(ofRank)),
    );

  const blocked = waits.filter(({ process }) => !mayProgress(process) && !isFinished(process));
  for (const { process, release } of blocked) {
    const inputs = release?.groups.map(ofGroup) ?? [];
    condition(release?.mode === 'any' ? 1 : inputs.length, inputs).outputs.push(ofRank(process.rank));
  }
  for (const { outputs } of satisfied) {
    for (const output of outputs) if (--output.missing === 0) satisfied.push(output);
  }
  const isStuck = (rank: number): boolean => ofRank(rank).missing > 0;
  const stuck = new Set(blocked.filter(({ process }) => isStuck(process.rank)));
  if (stuck.size === 0) return [];

  const stuckParts = new Map<RankGroup, RankGroup>();
  const stuckPart = (group: RankGroup): RankGroup =>
    remember(stuckParts, group, () => ({ ...group, ranks: group.ranks.filter(isStuck) }));
  // A rank in a collective that a stuck rank will never enter is stuck too, however recently it entered.
  const enteredRecently = ({ process, unmet, release }: Wait): boolean =>
    process.blockedState === 'unproven' &&
    release?.mode === 'all' &&
    !hasEnded(process) &&
    unmet.every(({ sequence }) => sequence) &&
    release.groups.some((group) => stuckPart(group).ranks.length > 0);
  return waits
    .filter((wait) => stuck.has(wait) || enteredRecently(wait))
    .map((wait) => ({
      ...wait,
      waitsFor: wait.waitsFor.map(stuckPart).filter(({ ranks }) => ranks.length > 0),
    }));
}

export function isFinished(process: Process): boolean {
  return hasEnded(process) || hasFinalized(process);
}

function mayProgress(process: Process | undefined): boolean {
  if (!process || process.probeFailures.length > 0) return true;
  if (hasEnded(process)) return false;
  if (process.currentCalls.length === 0) return !hasFinalized(process);
  // After an exception the interpreter shuts down in good order, and may get stuck in that like any other code.
  return process.blockedState !== 'blocked' || (process.crash !== null && !process.crash.exception);
}
