import { reductionOf } from '../../../core/calls';
import { groupBy } from '../../../core/collections';
import { usesDeviceMemory } from '../../../core/device-sites';
import type { JobSnapshot } from '../../../core/job';
import { Pacer } from '../../../core/pacer';
import { namesAmong } from '../../../core/path-names';
import type { Recording } from '../../../core/recording';
import { lineKeyOf } from '../../../core/sites';
import { countOf, formatCount, listSome } from '../../../core/wording';
import { nameCall } from '../calls';
import type { Search } from '../search';
import { compareMessages } from './compare-messages';
import { compareReductions } from './compare-reductions';
import type { Context } from './context';
import { Coverage } from './coverage';
import { BITWISE, type Comparison, type Counts, type Tolerance } from './difference';
import { mostCalls, type Pairing, type Path } from './pair-paths';
import { Scope, type Choice } from './scope';
import { Tally } from './tally';

export interface CompareOptions extends Choice, Pick<Search, 'pacer' | 'onProgress'> {
  readonly tolerance?: Tolerance;
}

/** The comparison of the reductions, or of the messages. */
interface Part {
  readonly counts: Counts;
  /** The time in run A from which something went uncompared. */
  readonly gapAt: number;
  readonly notes: readonly string[];
  /** For each line that the runs called unequally often. */
  readonly uneven: readonly string[];
  readonly onlyA: readonly Path[];
  readonly onlyB: readonly Path[];
}

const NOT_COMPARED: Part = {
  counts: { compared: 0, differing: 0, inPart: 0, missed: 0 },
  gapAt: Infinity,
  notes: [],
  uneven: [],
  onlyA: [],
  onlyB: [],
};

/** Compares two runs of one launch each. */
export async function compareRecordings(
  a: Recording,
  b: Recording,
  options: CompareOptions = {},
): Promise<Comparison> {
  const { tolerance = BITWISE, pacer = new Pacer(), only, onProgress } = options;
  const jobs = [a.snapshot, b.snapshot] as const;
  const shared = {
    a,
    b,
    tolerance,
    pacer,
    scope: new Scope(options, a.snapshot, b.snapshot),
    tally: new Tally(),
  };
  const reductions =
    only === 'messages'
      ? NOT_COMPARED
      : await comparePart('reductions', { ...shared, onProgress: (part) => onProgress?.(part / 2) });
  const sameSize = worldSizeOf(a.snapshot) === worldSizeOf(b.snapshot);
  const messages =
    only === 'reductions' || !sameSize
      ? NOT_COMPARED
      : await comparePart('messages', { ...shared, onProgress: (part) => onProgress?.((1 + part) / 2) });

  const [namesA, namesB] = [namesAmong(a.snapshot.processes), namesAmong(b.snapshot.processes)];
  const onlyIn = (run: string, paths: readonly Path[], names: ReadonlyMap<string, string>): string | false =>
    paths.length > 0 &&
    `Only run ${run} calls ${listSome(paths.map(({ site }) => `${site.call} at ${names.get(site.key) ?? ''}`))}.`;
  const uneven = [...reductions.uneven, ...messages.uneven];
  const otherCalls = [
    uneven.length > 0 && `The number of calls differs for ${listSome(uneven)}.`,
    onlyIn('A', [...reductions.onlyA, ...messages.onlyA], namesA),
    onlyIn('B', [...reductions.onlyB, ...messages.onlyB], namesB),
  ].filter((sentence) => sentence !== false);
  const isRunning = jobs.some(({ phase }) => phase === 'running');
  const uncompared = [
    ...reductions.notes,
    ...messages.notes,
    !sameSize &&
      only !== 'reductions' &&
      jobs.some(sendsMessages) &&
      'Messages are not compared, since the rank counts differ.',
    ...otherCalls,
    isRunning && 'A job is still running; its later calls are not compared.',
    ...jobs.flatMap(({ gaps, phase }, index) =>
      phase === 'running' ? [] : gaps.map((gap) => `Run ${index === 0 ? 'A' : 'B'}: ${gap}`),
    ),
  ];
  const { time, ...found } = shared.tally.result(namesA);
  const gapAt = Math.min(reductions.gapAt, messages.gapAt);
  return {
    ...found,
    reductions: reductions.counts,
    messages: messages.counts,
    complete: gapAt === Infinity && jobs.every(({ complete }) => complete),
    completeBefore: time <= gapAt,
    callsDiffer: otherCalls.length > 0,
    uncompared: uncompared.filter((sentence) => sentence !== false),
  };
}

async function comparePart(of: 'reductions' | 'messages', shared: Omit<Context, 'coverage'>): Promise<Part> {
  const { a, b, scope } = shared;
  const coverage = new Coverage(of, scope);
  const pairing = await (of === 'reductions' ? compareReductions : compareMessages)({ ...shared, coverage });
  const pairs = pairing.pairs.filter((pair) => scope.mayHave(pair));
  const isSampled = a.snapshot.dropped + b.snapshot.dropped > 0;
  const { counts, unseen, gapAt } = coverage.result(isSampled ? pairs : []);
  const { inPart, absent, unlike } = coverage.counts;
  const some = (count: number): string => countOf(count, of.slice(0, -1));
  const lost = unseen + absent;
  const whyLost = [a, b].some(({ snapshot }) => usesDeviceMemory(snapshot.processes))
    ? `At least ${some(lost)} went uncompared. Buffers in device memory are not captured${isSampled ? ', and sampling passed over some calls' : ''}.`
    : isSampled
      ? `Sampling left at least ${some(lost)} uncompared. Record both runs with full capture to compare them all.`
      : `${some(lost)} had no data in one of the runs.`;
  const notes = [
    lost > 0 && whyLost,
    inPart > 0 && `${some(inPart)} could be compared only in part, as buffers were cut or not kept.`,
    unlike > 0 &&
      `${some(unlike)} cannot be compared: the type differs${of === 'reductions' ? ', or the result depends on the rank count' : ''}.`,
  ];
  const isChosen = (path: Path): boolean => scope.callsAmong(mostCalls([path])) > 0 && hasData(path);
  return {
    counts,
    gapAt,
    notes: notes.filter((note) => note !== false),
    uneven: unevenLines(pairs, scope),
    onlyA: pairing.onlyA.filter((path) => scope.has(path.site, null) && isChosen(path)),
    onlyB: pairing.onlyB.filter((path) => scope.has(null, path.site) && isChosen(path)),
  };
}

function unevenLines(pairs: Pairing['pairs'], scope: Scope): string[] {
  const chosenCalls = (paths: readonly Path[]): number => scope.callsAmong(mostCalls(paths));
  return [...groupBy(pairs, ({ a }) => lineKeyOf(a[0].site)).values()].flatMap((line) => {
    if (line.every(({ a, b }) => chosenCalls(a) === chosenCalls(b))) return [];
    const [a, b] = (['a', 'b'] as const).map((run) =>
      formatCount(mostCalls(line.flatMap((pair) => pair[run]))),
    );
    return `${nameCall(line[0].a[0].site)} (${a ?? ''} in A, ${b ?? ''} in B)`;
  });
}

function hasData({ site, byRank }: Path): boolean {
  return reductionOf(site) !== null || [...byRank.values()].some(({ bytesSent }) => bytesSent > 0);
}

function sendsMessages({ processes }: JobSnapshot): boolean {
  return processes.some(
    ({ mpi, sites }) => mpi && sites.some(({ site, bytesSent }) => bytesSent > 0 && !reductionOf(site)),
  );
}

function worldSizeOf({ processes }: JobSnapshot): number | undefined {
  return processes.find(({ mpi }) => mpi)?.mpi?.worldSize;
}
