import { remember } from '../../core/collections';
import { hasEnded, type Process } from '../../core/job';
import type { RankGroup } from './obstacle';
import { hasFinalized, type Wait } from './waits';
import type { World } from './world';

/** A node of an AND/OR graph. It is satisfied once `missing` more of its inputs are. */
interface Gate {
  missing: number;
  readonly outputs: Gate[];
}

/**
 * The waits that can never end, each with only the ranks that will never arrive. It starts from every rank that
 * may make progress by itself, and releases each wait that those could satisfy. So any doubt counts against a
 * deadlock.
 */
export function findStuck(world: World, waits: readonly Wait[]): Wait[] {
  const opened: Gate[] = [];
  const gate = (missing: number, inputs: readonly Gate[]): Gate => {
    const made = { missing, outputs: [] };
    for (const input of inputs) input.outputs.push(made);
    if (missing === 0) opened.push(made);
    return made;
  };
  const rankGates = new Map<number, Gate>();
  const ofRank = (rank: number): Gate =>
    remember(rankGates, rank, () => gate(mayMove(world.byRank.get(rank)) ? 0 : 1, []));
  const groupGates = new Map<RankGroup, Gate>();
  const ofGroup = (group: RankGroup): Gate =>
    remember(groupGates, group, () =>
      gate(group.mode === 'all' ? group.ranks.length : 1, group.ranks.map(ofRank)),
    );

  const blocked = waits.filter(({ process }) => !mayMove(process) && !isOver(process));
  for (const { process, release } of blocked) {
    const inputs = release?.groups.map(ofGroup) ?? [];
    gate(release?.mode === 'any' ? 1 : inputs.length, inputs).outputs.push(ofRank(process.rank));
  }
  for (const { outputs } of opened) {
    for (const output of outputs) if (--output.missing === 0) opened.push(output);
  }
  const isHeld = (rank: number): boolean => ofRank(rank).missing > 0;
  const stuck = new Set(blocked.filter(({ process }) => isHeld(process.rank)));
  if (stuck.size === 0) return [];

  const heldParts = new Map<RankGroup, RankGroup>();
  const heldPart = (group: RankGroup): RankGroup =>
    remember(heldParts, group, () => ({ ...group, ranks: group.ranks.filter(isHeld) }));
  // A rank in a collective that a stuck rank will never enter is stuck too, however recently it entered.
  const joinedLately = ({ process, unmet, release }: Wait): boolean =>
    process.standstill === 'unproven' &&
    release?.mode === 'all' &&
    !hasEnded(process) &&
    unmet.every(({ sequence }) => sequence) &&
    release.groups.some((group) => heldPart(group).ranks.length > 0);
  return waits
    .filter((wait) => stuck.has(wait) || joinedLately(wait))
    .map((wait) => ({
      ...wait,
      waitsFor: wait.waitsFor.map(heldPart).filter(({ ranks }) => ranks.length > 0),
    }));
}

export function isOver(process: Process): boolean {
  return hasEnded(process) || hasFinalized(process);
}

function mayMove(process: Process | undefined): boolean {
  if (!process || process.probeFailures.length > 0) return true;
  if (hasEnded(process)) return false;
  if (process.currentCalls.length === 0) return !hasFinalized(process);
  return process.standstill !== 'settled' || process.crash !== null;
}
