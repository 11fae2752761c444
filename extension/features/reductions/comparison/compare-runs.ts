import { groupBy } from '../../../core/collections';
import { recordingOfLaunch } from '../../../core/launch-recording';
import { aboutLaunches, commandOf, type Launch } from '../../../core/launches';
import { formatRanks } from '../../../core/rank-set';
import type { Recording } from '../../../core/recording';
import { type CompareOptions, compareRecordings } from './compare';
import type { Comparison, Counts, ShownDifference } from './difference';
import { pairLaunches, type LaunchPair } from './launch-pairs';
import { requirePlaces } from './scope';
import { mostTelling } from './tally';

/** Compares each launch of one run with its counterpart in the other. */
export async function compareRuns(
  a: Recording,
  b: Recording,
  options: CompareOptions = {},
): Promise<Comparison> {
  requirePlaces(options, [a.snapshot, b.snapshot]);
  const hasSeveral = [a, b].some(({ snapshot }) =>
    snapshot.processes.some(({ mpi, oneOfSeveral }) => mpi && oneOfSeveral),
  );
  if (!hasSeveral) return compareRecordings(a, b, options);
  const { pairs, onlyA, onlyB } = pairLaunches(a.snapshot, b.snapshot);
  const each: Comparison[] = [];
  const notes: { sentence: string; launch: Launch }[] = [];
  for (const [index, pair] of pairs.entries()) {
    const [inA, inB] = [recordingOfLaunch(a, pair.a[0]), recordingOfLaunch(b, pair.b[0])];
    const comparison = await compareRecordings(inA, inB, {
      ...options,
      onProgress: (part) => options.onProgress?.((index + part) / pairs.length),
    });
    each.push(withLaunches(comparison, pair));
    for (const sentence of comparison.uncompared) notes.push({ sentence, launch: pair.a });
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
  const all = each.flatMap(({ differences }) => differences);
  const lead = mostTelling(all, ({ difference }) => difference.kind);
  const index = each.findIndex(({ differences }) => differences[0] === lead);
  const leading = each[index];
  return {
    differences: lead ? [lead, ...all.filter((other) => other !== lead)] : [],
    earliest: each.find(({ earliest }) => earliest)?.earliest ?? null,
    rounding: leading?.rounding ?? null,
    growth: leading?.growth ?? null,
    reductions: sumOf(each.map(({ reductions }) => reductions)),
    messages: sumOf(each.map(({ messages }) => messages)),
    complete: each.every(({ complete }) => complete),
    completeBefore:
      leading?.completeBefore === true && each.slice(0, index).every(({ complete }) => complete),
    callsDiffer: onlyA.length + onlyB.length > 0 || each.some(({ callsDiffer }) => callsDiffer),
    uncompared,
  };
}

function withLaunches(comparison: Comparison, { a, b }: LaunchPair): Comparison {
  const [{ world }, { world: worldB }] = [a[0], b[0]];
  const name = ({ difference, ...shown }: ShownDifference): ShownDifference => ({
    ...shown,
    launches: `launch ${world} (${commandOf(a)}) in A and launch ${worldB} in B`,
    difference: { ...difference, world, worldB },
  });
  const { differences, earliest, rounding } = comparison;
  return {
    ...comparison,
    differences: differences.map(name),
    earliest: earliest && name(earliest),
    rounding: rounding && name(rounding),
  };
}

function sumOf(all: readonly Counts[]): Counts {
  const sum = (field: keyof Counts): number => all.reduce((total, counts) => total + counts[field], 0);
  return {
    compared: sum('compared'),
    differing: sum('differing'),
    inPart: sum('inPart'),
    missed: sum('missed'),
  };
}

function describeUnpaired(run: string, launch: Launch): string {
  return `Launch ${launch[0].world} of run ${run} (${commandOf(launch)}) has no counterpart in the other run.`;
}
