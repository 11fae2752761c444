import { InvalidArgumentError, Option, type Command } from 'commander';
import { printJson, printLines, say, table, type Entry } from '../../../cli/output';
import { withProgress } from '../../../cli/progress';
import { withCalls } from '../../../core/attached';
import { reductionOf } from '../../../core/calls';
import { groupBy } from '../../../core/collections';
import { explainGenerated } from '../../../core/job-snapshot';
import { describeStacks, framesToJson } from '../../../core/stack';
import { countOf, formatCount } from '../../../core/wording';
import { toJson } from '../../../layout/values';
import { openRecording } from '../../../recording/recording';
import { compareRuns } from '../comparison/compare-runs';
import { KINDS, type Comparison, type Growth, type ShownDifference } from '../comparison/difference';
import { parseCallRange, type Choice } from '../comparison/scope';
import { mostTelling } from '../comparison/tally';
import {
  describeCall,
  describeCounts,
  formatRelative,
  headlineOf,
  KIND_TITLES,
  remarksOn,
  somePoints,
  verdictOf,
} from '../comparison/wording';

const LINES_OF_A_KIND = 5;
const GROWTH_POINTS = 8;
const EXIT_CODES = { same: 0, differ: 1, unknown: 2 };

interface Options extends Choice {
  readonly json?: true;
  readonly exitCode?: true;
  readonly allLines?: true;
  readonly tolerance?: number;
  readonly absoluteTolerance?: number;
}

export function registerDiff(program: Command): void {
  program
    .command('diff')
    .description('Find where the reductions and messages of two recordings part.')
    .argument('<a>', 'a recording')
    .argument('<b>', 'the recording to compare it with')
    .option('--json', 'print JSON')
    .option('--exit-code', 'exit 1 if more than timers differ, or 2 if nothing could be compared')
    .option('--tolerance <fraction>', 'let floats differ by this fraction of their size', size)
    .option('--absolute-tolerance <amount>', 'let floats differ by this much', size)
    .option('--at <place>', 'only calls from this file, line or function; may be repeated', collect)
    .option('--ignore <place>', 'leave out calls from here; may be repeated', collect)
    .option('--calls <from-to>', 'only the calls with these numbers, such as 100-200', parseCallRange)
    .addOption(new Option('--only <what>', 'leave out the other').choices(['reductions', 'messages']))
    .option('--all-lines', `list every line that differs, not only ${LINES_OF_A_KIND} of each kind`)
    .action(diff);
}

async function diff(directoryA: string, directoryB: string, options: Options): Promise<void> {
  const { tolerance: relative = 0, absoluteTolerance: absolute = 0 } = options;
  const { runs, comparison } = await withProgress(async (report) => {
    const [a, b] = [withCalls(await openRecording(directoryA)), withCalls(await openRecording(directoryB))];
    const onProgress = (fraction: number): void => report(`Comparing, ${Math.floor(100 * fraction)}%`);
    const tolerance = { relative, absolute };
    return { runs: [a, b], comparison: await compareRuns(a, b, { ...options, tolerance, onProgress }) };
  });
  if (options.exitCode) process.exitCode = EXIT_CODES[verdictOf(comparison)];
  await (options.json
    ? printJson(comparisonToJson(comparison))
    : printLines(describe(comparison, options.allLines ? Infinity : LINES_OF_A_KIND)));
  new Set(runs.flatMap(({ snapshot }) => explainGenerated(snapshot.description))).forEach(say);
}

function comparisonToJson(comparison: Comparison): object {
  const { differences, earliest, growth, reductions, messages, complete, callsDiffer, uncompared } =
    comparison;
  const bySource = groupBy(differences, ({ difference }) => reductionOf(difference) !== null);
  return {
    lead: differences[0] ? differenceToJson(differences[0]) : null,
    ...listToJson(bySource.get(true)),
    earliest: earliest && differenceToJson(earliest),
    growth: growth && {
      ...growth,
      points: growth.points.map((point) => ({ ...point, relative: toJson(point.relative) })),
    },
    ...reductions,
    messages: { ...listToJson(bySource.get(false)), ...messages },
    complete,
    callsDiffer,
    uncompared,
  };
}

function listToJson(differences: readonly ShownDifference[] = []): object {
  const first = mostTelling(differences, ({ difference }) => difference.kind);
  return {
    first: first ? differenceToJson(first) : null,
    others: differences.filter((other) => other !== first).map(differenceToJson),
  };
}

function differenceToJson({ difference, place, stack }: ShownDifference): object {
  return { ...difference, place, frames: framesToJson(stack) };
}

function describe(comparison: Comparison, most: number): Entry[] {
  const { differences, growth, uncompared } = comparison;
  const [first] = differences;
  const headline = headlineOf(comparison);
  if (!first) return [`${headline}.`, ...uncompared];
  const { kind, explanation, rank } = first.difference;
  const details = [
    `A: ${first.textA}`,
    `B: ${first.textB}`,
    explanation,
    ...remarksOn(comparison),
    ...describeStacks([{ ranks: [rank], frames: first.stack }]),
  ];
  const listed = groupBy(differences.slice(kind === 'timer' ? 0 : 1), ({ difference }) => difference.kind);
  const sections: Entry[][] = [
    [
      ...(kind === 'float' ? [] : [`${headline}.`]),
      ...(kind === 'timer'
        ? []
        : [[`${kind === 'float' ? headline : 'First difference'}: ${describeCall(first)}`, ...details]]),
    ],
    growth ? [describeGrowth(growth)] : [],
    ...KINDS.map((each) => {
      const lines = listed.get(each);
      return lines ? [[`${KIND_TITLES[each]}:`, ...listLines(lines, most)]] : [];
    }),
    [describeCounts(comparison), ...uncompared],
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines));
}

function describeGrowth(growth: Growth): Entry {
  const points = somePoints(growth, GROWTH_POINTS);
  const rows = [
    ['Call', ...points.map(({ callNumber }) => formatCount(callNumber))],
    ['Relative difference', ...points.map(({ relative }) => formatRelative(relative))],
  ];
  const numeric = points.map((_, index) => index + 1);
  return [`Over the run, in ${growth.call} at ${growth.place}:`, ...table(rows, numeric)];
}

function listLines(lines: readonly ShownDifference[], most: number): string[] {
  const rest = lines.length - most;
  return [
    ...lines.slice(0, most).map((shown) => `${describeCall(shown)}: ${shown.textA} and ${shown.textB}`),
    ...(rest > 0 ? [`… and ${countOf(rest, 'more line')}; --all-lines lists them.`] : []),
  ];
}

function size(text: string): number {
  const value = text.trim() === '' ? NaN : Number(text);
  if (!Number.isFinite(value) || value < 0)
    throw new InvalidArgumentError('Give a number from 0, such as 1e-9.');
  return value;
}

function collect(place: string, earlier: readonly string[] = []): string[] {
  return [...earlier, place];
}
