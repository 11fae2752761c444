import { groupBy } from '../../../core/collections';
import type { JobSnapshot } from '../../../core/job';
import { type Launch, launchesOf } from '../../../core/launches';
import { baseName } from '../../../core/wording';

export interface LaunchPair {
  readonly a: Launch;
  readonly b: Launch;
  /** Several launches look the same, so these two were paired by their start order alone. */
  readonly byOrder: boolean;
}

const TRAITS = ['program', 'arguments', 'folder', 'size'] as const;
type Trait = (typeof TRAITS)[number];

/**
 * The traits that must match, strictest first. A rebuilt program may have another name, and a rerun another
 * folder.
 */
const MATCH_LEVELS: readonly (readonly Trait[])[] = [
  TRAITS,
  ['program', 'arguments', 'folder'],
  ['program', 'arguments', 'size'],
  ['program', 'arguments'],
  ['arguments', 'folder'],
  ['program', 'folder'],
  ['program'],
  [],
];

/**
 * Pairs the MPI launches of two runs by command, folder and size, since concurrent launches start in any order.
 * The pairs are in the order of the first run.
 */
export function pairLaunches(
  a: JobSnapshot,
  b: JobSnapshot,
): { pairs: LaunchPair[]; onlyA: Launch[]; onlyB: Launch[] } {
  const [onlyA, onlyB] = [mpiLaunchesOf(a), mpiLaunchesOf(b)];
  const pairs: LaunchPair[] = [];
  for (const traits of MATCH_LEVELS) {
    const alike = (launches: Iterable<Launch>, job: JobSnapshot): Map<string, Launch[]> =>
      groupBy(launches, (launch) => JSON.stringify(traits.map((trait) => traitsOf(launch, job)[trait])));
    const partners = alike(onlyB, b);
    for (const [key, launches] of alike(onlyA, a)) {
      const others = partners.get(key) ?? [];
      if (traits !== TRAITS && others.length !== launches.length) continue;
      for (const [index, launch] of launches.entries()) {
        const other = others[index];
        if (!other) break;
        pairs.push({ a: launch, b: other, byOrder: launches.length + others.length > 2 });
        onlyA.delete(launch);
        onlyB.delete(other);
      }
    }
  }
  return { pairs: pairs.sort((x, y) => x.a[0].world - y.a[0].world), onlyA: [...onlyA], onlyB: [...onlyB] };
}

function mpiLaunchesOf({ processes }: JobSnapshot): Set<Launch> {
  return new Set([...launchesOf(processes).values()].filter(([{ mpi }]) => mpi));
}

function traitsOf([{ mpi, executable }]: Launch, { description }: JobSnapshot): Record<Trait, unknown> {
  const withinJob = (text: string): string => text.replaceAll(description.cwd, '.');
  return {
    program: baseName(executable),
    arguments: mpi?.command.slice(1).map(withinJob),
    folder: withinJob(mpi?.cwd ?? ''),
    size: mpi?.worldSize,
  };
}
