import { type Command, Option } from 'commander';
import { say } from '../../../cli/output';
import { exportTrace, TRACE_FORMATS, type TraceFormat } from '../io/trace-export';

const EXIT_INTERRUPTED = 130;

export function registerExport(program: Command): void {
  program
    .command('export')
    .description('Write the timeline as a trace for Perfetto, or as an OTF2 archive.')
    .argument('<dir>', 'a recording')
    .addOption(
      new Option('--format <format>', 'the kind of trace').choices(TRACE_FORMATS).makeOptionMandatory(),
    )
    .requiredOption('--out <path>', 'the JSON file; for OTF2, a folder or a NAME.otf2')
    .action(writeTrace);
}

async function writeTrace(
  directory: string,
  { format, out }: { format: TraceFormat; out: string },
): Promise<void> {
  const interruption = new AbortController();
  const { signal } = interruption;
  process.once('SIGINT', () => interruption.abort());
  try {
    const { file, notes } = await exportTrace(directory, format, out, { signal });
    say(`Wrote ${file}.`);
    notes.forEach(say);
  } catch (error) {
    if (!signal.aborted) throw error;
    process.exitCode = EXIT_INTERRUPTED;
  }
}
