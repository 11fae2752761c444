import type { Command } from 'commander';
import { say } from '../../cli/output';
import type { Recording } from '../../core/recording';
import { messageOf } from '../../core/user-error';
import { startJob } from '../../launch/job';
import { jobName } from '../../launch/launch-line';
import {
  defaultRecordingRoot,
  describePruning,
  newRecordingPath,
  pruneRecordings,
  DEFAULT_KEEP,
} from '../../launch/store';
import { openRecording } from '../../recording/recording';
import { DebugAdapter } from './io/adapter';
import type { DebugHost } from './io/host';

export function registerDap(program: Command): void {
  program
    .command('dap')
    .description('Serve the Debug Adapter Protocol on standard input and output.')
    .action(serve);
}

async function serve(): Promise<void> {
  const host = new CommandLineHost();
  const adapter = new DebugAdapter(host);
  adapter.start(process.stdin, process.stdout);
  await new Promise((resolve) => {
    adapter.once('disconnected', resolve);
    process.stdin.once('end', resolve);
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
  });
  await adapter.end();
  await host.close();
  process.stdin.destroy();
}

class CommandLineHost implements DebugHost {
  readonly folder = process.cwd();
  readonly showsTerminal = false;
  readonly explain = messageOf;
  private recording: Recording | undefined;

  readonly startJob: DebugHost['startJob'] = async (request) => {
    const root = defaultRecordingRoot();
    const pruned = await pruneRecordings(root, DEFAULT_KEEP).then(describePruning, () => undefined);
    if (pruned) say(pruned);
    return startJob({
      ...request,
      capture: request.capture ?? 'sampled',
      directory: newRecordingPath(root, request.name ?? jobName(request.command)),
      streams: { terminal: { columns: 120, rows: 40 } },
    });
  };

  async readRecording(directory: string): Promise<Recording> {
    await this.recording?.refresh();
    return (this.recording ??= await openRecording(directory));
  }

  /** Reads the recording once more, which stores the source lines of the latest calls. */
  async close(): Promise<void> {
    await this.recording?.refresh().catch(() => undefined);
  }
}
