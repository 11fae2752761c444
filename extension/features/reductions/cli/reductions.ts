import { InvalidArgumentError, type Command } from 'commander';
import { MAX_RANKS_LISTED, printLines, say } from '../../../cli/output';
import { openLaunch, worldOption } from '../../../cli/world-option';
import type { CallSite } from '../../../core/call-site';
import type { Process } from '../../../core/job';
import { explainGenerated } from '../../../core/job-snapshot';
import { withLaunch } from '../../../core/launches';
import type { Recording } from '../../../core/recording';
import { isAt } from '../../../core/path-names';
import { UserError } from '../../../core/user-error';
import { countOf } from '../../../core/wording';
import { nameCall, reductionSites } from '../calls';
import type { Reduction } from '../reduction';
import { findReductions } from '../search';
import { printReductionsJson } from './reductions-json';
import { describeReduction } from './reductions-text';

interface Options {
  readonly world?: number;
  readonly json?: boolean;
  readonly at?: string;
  readonly limit?: number;
  readonly elements?: number;
  readonly allRanks?: boolean;
}

const DEFAULT_CALLS = 3;
const DEFAULT_ELEMENTS = 6;

export function registerReductions(program: Command): void {
  program
    .command('reductions')
    .description("Show each reduction: every rank's input and result, and the expected value.")
    .argument('<dir>', 'a recording')
    .option('--json', 'print JSON')
    .option('--at <file[:line]>', 'only calls from this file or line')
    .option(
      '--limit <calls>',
      `the first calls to show of each line (${DEFAULT_CALLS}; all with --json)`,
      positive,
    )
    .option(
      '--elements <count>',
      `the first elements to show (${DEFAULT_ELEMENTS}; all with --json)`,
      positive,
    )
    .option('--all-ranks', `give each rank its own line, even of more than ${MAX_RANKS_LISTED}`)
    .addOption(worldOption())
    .action(async (directory: string, options: Options) =>
      list(await openLaunch(directory, options.world), options),
    );
}

async function list(
  recording: Recording,
  { json, at, limit, elements, allRanks = false }: Options,
): Promise<void> {
  const sites = reductionSites(recording.snapshot).filter(
    (site) => at === undefined || isAt(site, at, recording.snapshot.processes),
  );
  if (at !== undefined && sites.length === 0) {
    throw new UserError(
      `No reduction was called from ${at}.`,
      'Leave out --at to see where they were called.',
    );
  }
  const lines = new Map<string, { site: CallSite; process: Process; calls: number }>();
  const maxCalls = limit ?? (json ? Infinity : DEFAULT_CALLS);
  async function* chosen(): AsyncGenerator<Reduction> {
    for await (const reduction of findReductions(recording, { sites: sites.map(({ key }) => key) })) {
      const { site, process } = reduction.capture;
      const key = `${process.world} ${site.key}`;
      const line = lines.get(key) ?? { site, process, calls: 0 };
      lines.set(key, line);
      if (++line.calls <= maxCalls) yield reduction;
    }
  }

  if (json) {
    await printReductionsJson(recording, chosen(), elements ?? Infinity);
  } else {
    for await (const reduction of chosen()) {
      await printLines([
        ...(await describeReduction(recording, reduction, elements ?? DEFAULT_ELEMENTS, allRanks)),
        '',
      ]);
    }
    const rest = [...lines.values()].filter(({ calls }) => calls > maxCalls);
    await printLines(
      rest.map(
        ({ site, process, calls }) =>
          `${countOf(calls - maxCalls, 'more call')} of ${withLaunch(nameCall(site, process), process)}: see --limit.`,
      ),
    );
    if (lines.size === 0) await printLines(['The recording holds no reduction.']);
  }
  explainGenerated(recording.snapshot.description).forEach(say);
  if (recording.snapshot.dropped > 0) {
    say('Sampling thinned this recording, so some calls may not be listed. "--capture full" keeps them all.');
  }
}

function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1.');
  return Number(text);
}
