import type { CallSite } from '../../core/call-site';
import { siteOfFamily } from '../../core/calls';
import { remember } from '../../core/collections';
import { type Process, hasEnded } from '../../core/job';
import { nameRanks, sortedRanks, titleOfRanks } from '../../core/rank-set';
import { distinctLocations } from '../../core/source';
import { stacksOf } from '../../core/stack';
import type { Deadlock } from '../../core/waiting';
import { callAt } from '../../core/wording';
import { inSinkComponents } from './cycles';
import type { RankGroup } from './dependency';
import { findNearMiss } from './near-miss';
import { findStuck, isFinished } from './stuck';
import { type WaitGroup, groupWaits, nameTargets } from './wait-groups';
import { findWaits, type Wait } from './waits';
import { World } from './world';

const MAX_CLAUSES = 6;

/** `processes` must all belong to one world. */
export function findDeadlock(processes: readonly Process[]): Deadlock | undefined {
  if (!processes.some(({ blockedState }) => blockedState === 'blocked')) return undefined;
  const world = new World(processes);
  return describeStuck(world, findStuck(world, findWaits(world)));
}

/** Undefined if nothing is stuck. */
export function describeStuck(world: World, stuck: readonly Wait[]): Deadlock | undefined {
  const [first] = stuck;
  if (!first) return undefined;
  const { sentences, sites } = describeWaits(world, groupWaits(stuck));
  const nearMiss = findNearMiss(world, stuck);
  return {
    world: first.process.world,
    stuck: [...new Set(stuck.map(({ process }) => process))].map(({ rank, progress }) => ({
      rank,
      progress,
    })),
    ranks: atFault(world, stuck),
    message: [...sentences, ...(nearMiss ? [nearMiss.sentence] : [])].join(' '),
    locations: distinctLocations([...sites, nearMiss?.site].map((site) => site?.location)),
    stacks: stacksOf(stuck.map(({ process, call }) => ({ rank: process.rank, site: call.site }))),
  };
}

/** The ranks on a cycle, the ranks that ended too early, and those that wait for a message from the latter. */
function atFault(world: World, stuck: readonly Wait[]): number[] {
  const awaited = new Map<number, RankGroup[]>();
  for (const { process, waitsFor } of stuck) {
    const groups = remember(awaited, process.rank, (): RankGroup[] => []);
    for (const group of waitsFor) groups.push(group);
  }
  const sinks = inSinkComponents<number | RankGroup>(awaited.keys(), (vertex) =>
    typeof vertex === 'number'
      ? (awaited.get(vertex) ?? [])
      : vertex.ranks.filter((rank) => awaited.has(rank) || isRankFinished(world, rank)),
  );
  const hasFinishedRank = new Map<RankGroup, boolean>();
  const waitingForFinished = stuck.filter(
    ({ unmet, waitsFor }) =>
      unmet.some(({ sequence }) => !sequence) &&
      waitsFor.some((group) =>
        remember(hasFinishedRank, group, () => group.ranks.some((rank) => isRankFinished(world, rank))),
      ),
  );
  return sortedRanks([
    ...[...sinks].filter((vertex) => typeof vertex === 'number'),
    ...waitingForFinished.map(({ process }) => process.rank),
  ]);
}

function isRankFinished(world: World, rank: number): boolean {
  const process = world.byRank.get(rank);
  return process !== undefined && isFinished(process);
}

function describeWaits(world: World, sets: readonly WaitGroup[]): { sentences: string[]; sites: CallSite[] } {
  const remaining = new Set(sets);
  const sites: CallSite[] = [];
  const clauseOf = (set: WaitGroup): string => {
    remaining.delete(set);
    const [{ call, unmet }] = set.waits;
    const request = unmet.find((operation) => operation !== call)?.site;
    sites.push(call.site, ...(request ? [request] : []));
    const what = `${callAt(call.site)}${request ? ` on ${callAt(request)}` : ''}`;
    const doing = `${call.polling ? 'poll' : 'wait'}${set.ranks.length > 1 ? '' : 's'} in ${what}`;
    if (set.waitsFor.length === 0) return doing;
    const waits = `${doing} for`;
    const targets = nameTargets(set);
    const next = [...remaining].find(({ ranks }) => ranks.join() === set.waitsFor.join());
    if (next && sets.length - remaining.size < MAX_CLAUSES)
      return `${waits} ${targets}, which ${clauseOf(next)}`;
    return `${waits} ${targets}${describeFinished(world, set.waitsFor, sites)}`;
  };
  const sentences: string[] = [];
  for (const set of remaining) {
    if (sets.length - remaining.size >= MAX_CLAUSES) break;
    sentences.push(`${titleOfRanks(set.ranks)} ${clauseOf(set)}.`);
  }
  const others = [...remaining].flatMap(({ ranks }) => ranks);
  if (others.length > 0) sentences.push(`Also stuck: ${nameRanks(others)}.`);
  return { sentences, sites };
}

function describeFinished(world: World, ranks: readonly number[], sites: CallSite[]): string {
  const finished = ranks.flatMap((rank) => world.byRank.get(rank) ?? []).filter(isFinished);
  if (finished.length === 0) return '';
  const finalize = finished[0] && siteOfFamily(finished[0], 'finalize');
  if (finalize) sites.push(finalize);
  const who =
    finished.length === ranks.length ? 'which' : `of which ${nameRanks(finished.map(({ rank }) => rank))}`;
  const what = finalize && !finished.every(hasEnded) ? `already called ${callAt(finalize)}` : 'exited';
  return `, ${who} ${finished.length > 1 ? 'have' : 'has'} ${what}`;
}
