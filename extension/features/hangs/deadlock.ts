import { siteOfFamily } from '../../core/calls';
import { remember } from '../../core/collections';
import { type CallSite, type Process, hasEnded } from '../../core/job';
import { nameRanks } from '../../core/rank-set';
import type { Deadlock } from '../../core/waiting';
import { placeOf } from '../../core/wording';
import { type AlikeWaits, ascending, groupAlike, nameTargets, titleOf } from './alike';
import { inFinalComponents } from './cycles';
import { findNearMiss } from './near-miss';
import type { RankGroup } from './obstacle';
import { findStuck, isOver } from './stuck';
import { findWaits, type Wait } from './waits';
import { World } from './world';

const MOST_CLAUSES = 6;

/** `processes` must all belong to one world. */
export function findDeadlock(processes: readonly Process[]): Deadlock | undefined {
  if (!processes.some(({ standstill }) => standstill === 'settled')) return undefined;
  const world = new World(processes);
  const stuck = findStuck(world, findWaits(world));
  const [first] = stuck;
  if (!first) return undefined;
  const { sentences, sites } = tell(world, groupAlike(stuck));
  const nearMiss = findNearMiss(world, stuck);
  const located = [...sites, nearMiss?.site].flatMap((site) => site?.location ?? []);
  return {
    world: first.process.world,
    stuck: [...new Set(stuck.map(({ process }) => process))].map(({ rank, progress }) => ({
      rank,
      progress,
    })),
    ranks: atFault(world, stuck),
    message: [...sentences, ...(nearMiss ? [nearMiss.sentence] : [])].join(' '),
    locations: [...new Map(located.map((place) => [`${place.file}:${place.line}`, place])).values()],
  };
}

/** The ranks on a cycle, the ranks that ended too early, and those that wait for a message from the latter. */
function atFault(world: World, stuck: readonly Wait[]): number[] {
  const lacks = new Map<number, RankGroup[]>();
  for (const { process, waitsFor } of stuck) {
    const groups = remember(lacks, process.rank, (): RankGroup[] => []);
    for (const group of waitsFor) groups.push(group);
  }
  const final = inFinalComponents<number | RankGroup>(lacks.keys(), (vertex) =>
    typeof vertex === 'number'
      ? (lacks.get(vertex) ?? [])
      : vertex.ranks.filter((rank) => lacks.has(rank) || isOverAt(world, rank)),
  );
  const meetsEnded = new Map<RankGroup, boolean>();
  const expectant = stuck.filter(
    ({ unmet, waitsFor }) =>
      unmet.some(({ sequence }) => !sequence) &&
      waitsFor.some((group) =>
        remember(meetsEnded, group, () => group.ranks.some((rank) => isOverAt(world, rank))),
      ),
  );
  return ascending([
    ...[...final].filter((vertex) => typeof vertex === 'number'),
    ...expectant.map(({ process }) => process.rank),
  ]);
}

function isOverAt(world: World, rank: number): boolean {
  const process = world.byRank.get(rank);
  return process !== undefined && isOver(process);
}

function tell(world: World, sets: readonly AlikeWaits[]): { sentences: string[]; sites: CallSite[] } {
  const untold = new Set(sets);
  const sites: CallSite[] = [];
  const clauseOf = (set: AlikeWaits): string => {
    untold.delete(set);
    const [{ call, unmet }] = set.waits;
    const request = unmet.find((operation) => operation !== call)?.site;
    sites.push(call.site, ...(request ? [request] : []));
    const what = `${nameCall(call.site)}${request ? ` on ${nameCall(request)}` : ''}`;
    const waits = `${set.ranks.length > 1 ? 'wait' : 'waits'} in ${what} for`;
    const targets = nameTargets(set);
    const next = [...untold].find(({ ranks }) => ranks.join() === set.waitsFor.join());
    if (next && sets.length - untold.size < MOST_CLAUSES)
      return `${waits} ${targets}, which ${clauseOf(next)}`;
    return `${waits} ${targets}${tellEnded(world, set.waitsFor, sites)}`;
  };
  const sentences: string[] = [];
  for (const set of untold) {
    if (sets.length - untold.size >= MOST_CLAUSES) break;
    sentences.push(`${titleOf(set.ranks)} ${clauseOf(set)}.`);
  }
  const others = [...untold].flatMap(({ ranks }) => ranks);
  if (others.length > 0) sentences.push(`Also stuck: ${nameRanks(others)}.`);
  return { sentences, sites };
}

function tellEnded(world: World, ranks: readonly number[], sites: CallSite[]): string {
  const over = ranks.flatMap((rank) => world.byRank.get(rank) ?? []).filter(isOver);
  if (over.length === 0) return '';
  const finalize = over[0] && siteOfFamily(over[0], 'finalize');
  if (finalize) sites.push(finalize);
  const who = over.length === ranks.length ? 'which' : `of which ${nameRanks(over.map(({ rank }) => rank))}`;
  const what = finalize && !over.every(hasEnded) ? `already called ${nameCall(finalize)}` : 'exited';
  return `, ${who} ${over.length > 1 ? 'have' : 'has'} ${what}`;
}

function nameCall(site: CallSite): string {
  return `${site.call} (${placeOf(site)})`;
}
