import type { Verdict } from '../../../core/checks/verdict';
import { groupBy } from '../../../core/collections';
import type { JobSnapshot } from '../../../core/job';
import { describeLaunches, launchesOf, testOf } from '../../../core/launches';
import { countOf, formatCount } from '../../../core/wording';

/** One line for each launch, with a count of its findings. Of more than `most`, those with findings are kept. */
export function listLaunches({ processes }: JobSnapshot, { findings }: Verdict, most: number): string[] {
  const faults = groupBy(
    findings.flatMap(({ severity, worlds = [] }) =>
      severity === 'info' ? [] : worlds.map((world) => ({ world, severity })),
    ),
    ({ world }) => world,
  );
  const launches = [...describeLaunches(processes)];
  const lines = launches
    .toSorted(([a], [b]) => +faults.has(b) - +faults.has(a))
    .slice(0, most)
    .sort(([a], [b]) => a - b)
    .map(([world, line]) => {
      const counts = [...groupBy(faults.get(world) ?? [], ({ severity }) => severity)].map(
        ([severity, { length }]) => countOf(length, severity),
      );
      return counts.length > 0 ? `${line}: ${counts.join(', ')}` : line;
    });
  const rest = launches.length - lines.length;
  return rest > 0 ? [...lines, `… and ${formatCount(rest)} more; --all-ranks lists them.`] : lines;
}

export function launchesToJson({ processes }: JobSnapshot): object[] {
  return [...launchesOf(processes)].flatMap(([world, launch]) => {
    const [{ mpi }] = launch;
    return mpi
      ? { world, size: mpi.worldSize, command: mpi.command, cwd: mpi.cwd, test: testOf(launch) ?? null }
      : [];
  });
}
