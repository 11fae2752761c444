import { groupBy } from '../../../core/collections';
import { recordingOfLaunch } from '../../../core/launch-recording';
import { aboutLaunches, commandOf, type Launch } from '../../../core/launches';
import { formatRanks } from '../../../core/rank-set';
import type { Recording } from '../../../core/recording';
import { type CompareOptions, compareRecordings } from './compare';
import type { Comparison, ShownDifference } from './difference';
import { pairLaunches } from './launch-pairs';

/** Compares each launch of one run with its counterpart in the other. */
export async function compareRuns(
  a: Recording,
  b: Recording,
  options: CompareOptions = {},
): Promise<Comparison> {
  const hasSeveral = [a, b].some(({ snapshot }) =>
    snapshot.processes.some(({ mpi, oneOfSeveral }) => mpi && oneOfSeveral),
  );
  if (!hasSeveral) return compareRecordings(a, b, options);
  const { pairs, onlyA, onlyB } = pairLaunches(a.snapshot, b.snapshot);
  const differences: ShownDifference[] = [];
  const notes: { sentence: string; launch: Launch }[] = [];
  let [compared, differing] = [0, 0];
  for (const [index, pair] of pairs.entries()) {
    const [[first], [other]] = [pair.a, pair.b];
    const comparison = await compareRecordings(recordingOfLaunch(a, first), recordingOfLaunch(b, other), {
      ...options,
      onProgress: (part) => options.onProgress?.((index + part) / pairs.length),
    });
    const launches = `launch ${first.world} (${commandOf(pair.a)}) in A and launch ${other.world} in B`;
    for (const { difference, ...shown } of comparison.differences) {
      differences.push({
        ...shown,
        launches,
        difference: { ...difference, world: first.world, worldB: other.world },
      });
    }
    for (const sentence of comparison.uncompared) notes.push({ sentence, launch: pair.a });
    compared += comparison.compared;
    differing += comparison.differing;
  }
  const byOrder = pairs.filter((pair) => pair.byOrder).map((pair) => pair.a[0].world);
  const uncompared = [
    ...[...groupBy(notes, ({ sentence }) => sentence)].map(([sentence, alike]) =>
      aboutLaunches(
        alike.map(({ launch }) => launch[0]),
        sentence,
      ),
    ),
    ...onlyA.map((launch) => describeUnpaired('A', launch)),
    ...onlyB.map((launch) => describeUnpaired('B', launch)),
    ...(byOrder.length > 0
      ? [
          `Only their order of starting tells which launches of B go with these of A: ${formatRanks(byOrder)}.`,
        ]
      : []),
  ];
  return { differences, compared, differing, uncompared };
}

function describeUnpaired(run: string, launch: Launch): string {
  return `Launch ${launch[0].world} of run ${run} (${commandOf(launch)}) has no counterpart in the other run.`;
}
