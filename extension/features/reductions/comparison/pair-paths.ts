import type { CallSite } from '../../../core/call-site';
import { callOf, isOneSidedAccess, reductionOf } from '../../../core/calls';
import { groupBy, remember } from '../../../core/collections';
import type { JobSnapshot, SiteTotals } from '../../../core/job';
import type { StackFrame } from '../../../core/source';
import { functionName, nameFrames } from './frame-names';

/** One call path of a run, with the totals of each rank that took it. */
export interface Path {
  readonly site: CallSite;
  readonly byRank: ReadonlyMap<number, SiteTotals>;
}

/** The paths of two runs that make the same calls: as a rule, one of each. */
export interface PathPair {
  readonly a: readonly [Path, ...Path[]];
  readonly b: readonly [Path, ...Path[]];
}

export interface Pairing {
  readonly pairs: readonly PathPair[];
  readonly onlyA: readonly Path[];
  readonly onlyB: readonly Path[];
  /** The runs may name the same call differently, so paths that disagree need not mean that the runs do. */
  readonly rebuilt: boolean;
}

type Identity = (site: CallSite, name: (frame: StackFrame) => string) => unknown[];

const isOwn = ({ library }: StackFrame): boolean => !library;

const SAME_BUILD: readonly Identity[] = [
  ({ key, stack }, name) => [key, stack.filter(isOwn).map(name)],
  ({ stack }, name) => stack.map(name),
];
/** A library may be another build, and a tail call takes a frame out of the stack. */
const REBUILT: readonly Identity[] = [
  ({ stack }, name) =>
    stack.map((frame) => (isOwn(frame) ? name(frame) : functionName(frame))).filter(Boolean),
  ({ stack }, name) => stack.filter(isOwn).map(name),
  ({ stack }, name) => stack.filter(isOwn).slice(0, 1).map(name),
];
const WITHOUT_CALLERS: Identity = ({ stack }, name) => stack.slice(0, 1).map(name);

/** Pairs the paths of two runs' reductions, or of their other calls that send. */
export function pairPaths(a: JobSnapshot, b: JobSnapshot, of: 'reductions' | 'messages'): Pairing {
  const names = nameFrames(a, b);
  const pairs: PathPair[] = [];
  let [left, right] = [pathsOf(a, of), pathsOf(b, of)];
  const pairBy = (identity: Identity, accepts: (pair: PathPair) => boolean = () => true): void => {
    const group = (paths: Path[], name: (frame: StackFrame) => string): Map<unknown, [Path, ...Path[]]> =>
      groupBy(paths, ({ site }) => {
        const words = identity(site, name);
        return words.length > 0
          ? JSON.stringify([reductionOf(site) ?? callOf(site).standardName, words])
          : site;
      });
    const others = group(right, names.b);
    const taken = new Set<Path>();
    for (const [key, paths] of group(left, names.a)) {
      const partners = others.get(key);
      if (!partners || !accepts({ a: paths, b: partners })) continue;
      pairs.push({ a: paths, b: partners });
      for (const path of [...paths, ...partners]) taken.add(path);
    }
    [left, right] = [left.filter((path) => !taken.has(path)), right.filter((path) => !taken.has(path))];
  };

  const lacksCallers = [a, b].some(hasNoCallers);
  for (const identity of lacksCallers
    ? [WITHOUT_CALLERS]
    : [...SAME_BUILD, ...(names.rebuilt ? REBUILT : [])])
    pairBy(identity);
  if (names.rebuilt) {
    // An optimiser may merge the calls of several lines. Where their totals agree, they are taken together.
    const uneven = new Set(pairs.filter((pair) => !isEven(pair)));
    const [pairsBefore, leftBefore, rightBefore] = [pairs.length, left, right];
    left = [...left, ...[...uneven].flatMap((pair) => pair.a)];
    right = [...right, ...[...uneven].flatMap((pair) => pair.b)];
    pairBy(() => ['any'], isEven);
    const merged = new Set(pairs.slice(pairsBefore).flatMap((pair) => [...pair.a, ...pair.b]));
    return {
      pairs: pairs.filter((pair) => !uneven.has(pair) || !merged.has(pair.a[0])),
      onlyA: leftBefore.filter((path) => !merged.has(path)),
      onlyB: rightBefore.filter((path) => !merged.has(path)),
      rebuilt: true,
    };
  }
  return { pairs, onlyA: left, onlyB: right, rebuilt: lacksCallers };
}

/** The sum of `count` over these paths, for each rank that took one. */
export function sumByRank(
  paths: readonly Path[],
  count: (totals: SiteTotals) => number = ({ calls }) => calls,
): Map<number, number> {
  const sums = new Map<number, number>();
  for (const { byRank } of paths)
    for (const [rank, totals] of byRank) sums.set(rank, (sums.get(rank) ?? 0) + count(totals));
  return sums;
}

/** Of the rank that made the most. */
export function mostCalls(paths: readonly Path[]): number {
  return [...sumByRank(paths).values()].reduce((most, calls) => Math.max(most, calls), 0);
}

export function isEven({ a, b }: PathPair): boolean {
  return mostCalls(a) === mostCalls(b);
}

export function isOneToOne({ a, b }: PathPair): boolean {
  return a.length === 1 && b.length === 1;
}

/** Each pair by the keys of its paths in one run. */
export function pairsByKey(pairs: readonly PathPair[], run: 'a' | 'b'): Map<string, PathPair> {
  return new Map(pairs.flatMap((pair) => pair[run].map(({ site }) => [site.key, pair] as const)));
}

function pathsOf({ processes }: JobSnapshot, of: 'reductions' | 'messages'): Path[] {
  const paths = new Map<string, { site: CallSite; byRank: Map<number, SiteTotals> }>();
  for (const { rank, sites } of processes) {
    for (const totals of sites) {
      const { site } = totals;
      const { library, buffers } = callOf(site);
      const sends = library === 'mpi' && buffers.send !== undefined && !isOneSidedAccess(site);
      if (reductionOf(site) ? of === 'reductions' : sends && of === 'messages')
        remember(paths, site.key, () => ({ site, byRank: new Map() })).byRank.set(rank, totals);
    }
  }
  return [...paths.values()];
}

/** As in a recording of a version that did not record call paths. */
function hasNoCallers({ processes }: JobSnapshot): boolean {
  return processes.every(({ sites }) =>
    sites.every(({ site }) => callOf(site).library !== 'mpi' || site.frames.length <= 1),
  );
}
