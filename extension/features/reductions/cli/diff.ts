import { InvalidArgumentError, type Command } from 'commander';
import { printJson, printLines, say } from '../../../cli/output';
import { explainGenerated } from '../../../core/job-snapshot';
import { isAt } from '../../../core/path-names';
import { UserError } from '../../../core/user-error';
import { countOf, formatCount } from '../../../core/wording';
import { openRecording } from '../../../recording/recording';
import { reductionSites } from '../calls';
import { compareRuns } from '../comparison/compare-runs';
import type { Comparison, ShownDifference } from '../comparison/difference';

interface Options {
  readonly json?: boolean;
  readonly tolerance?: number;
  readonly absoluteTolerance?: number;
  readonly ignore?: readonly string[];
}

export function registerDiff(program: Command): void {
  program
    .command('diff')
    .description('Find the first reduction whose result differs between two recordings.')
    .argument('<a>', 'a recording')
    .argument('<b>', 'the recording to compare it with')
    .option('--json', 'print JSON')
    .option('--tolerance <fraction>', 'let floats differ by this fraction of their size', size)
    .option('--absolute-tolerance <amount>', 'let floats differ by this much', size)
    .option('--ignore <file[:line]>', 'leave out calls from here; may be repeated', collect)
    .action(diff);
}

async function diff(directoryA: string, directoryB: string, options: Options): Promise<void> {
  const { json, tolerance: relative = 0, absoluteTolerance: absolute = 0, ignore = [] } = options;
  const [a, b] = [await openRecording(directoryA), await openRecording(directoryB)];
  const sites = [a, b].flatMap(({ snapshot }) => reductionSites(snapshot));
  const unmatched = ignore.find((place) => !sites.some((site) => isAt(site, place)));
  if (unmatched !== undefined) {
    throw new UserError(
      `No reduction was called from ${unmatched}.`,
      '"rankscope reductions" shows where they were called.',
    );
  }
  const comparison = await compareRuns(a, b, { tolerance: { relative, absolute }, ignore });
  const { compared, differing, uncompared } = comparison;
  const [first = null, ...others] = comparison.differences.map(({ difference }) => difference);
  await (json
    ? printJson({ first, others, compared, differing, uncompared })
    : printLines(describe(comparison)));
  new Set([a, b].flatMap(({ snapshot }) => explainGenerated(snapshot.description))).forEach(say);
}

function describe({ differences, compared, differing, uncompared }: Comparison): string[] {
  const [first, ...others] = differences;
  if (!first) {
    const summary =
      compared > 0
        ? `No difference in ${countOf(compared, 'reduction')}.`
        : 'No reduction could be compared.';
    return [summary, ...uncompared];
  }
  return [
    `First difference: ${where(first)}`,
    `  A: ${first.textA}`,
    `  B: ${first.textB}`,
    `  ${first.difference.explanation}`,
    ...(others.length > 0 ? ['', 'The first difference on each other line:'] : []),
    ...others.map(
      (other) => `  ${where(other)}: ${other.textA} and ${other.textB} (${other.difference.cause})`,
    ),
    '',
    `${formatCount(differing)} of ${countOf(compared, 'compared reduction')} ${differing === 1 ? 'differs' : 'differ'}.`,
    ...uncompared,
  ];
}

function where({
  difference: { call, callNumber, rank, element },
  place,
  launches,
}: ShownDifference): string {
  const words = `${call} at ${place}, call ${formatCount(callNumber)}, rank ${rank}, element ${element}`;
  return launches ? `${words}, of ${launches}` : words;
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
