import { type Command, InvalidArgumentError } from 'commander';
import { constants } from 'node:os';
import { printLines, say } from '../../../cli/output';
import { withProgress } from '../../../cli/progress';
import { attachToJob } from '../../../launch/attach/attach';
import { quote } from '../../../launch/shell-line';
import { defaultRecordingRoot, newRecordingPath } from '../../../launch/store';
import { openRecording } from '../../../recording/recording';
import { lastStacks } from '../../hangs';
import { describeAttached } from './attached-report';

export function registerAttach(program: Command): void {
  program
    .command('attach')
    .description('Sample the stacks of a running job that was started without RankScope. The job runs on.')
    .argument('<pid>', "the job's mpirun, mpiexec or srun, or any of its ranks", processId)
    .option(
      '--out <dir>',
      'a new or empty folder for the recording (default: one in ~/.local/state/rankscope)',
    )
    .action(async (pid: number, { out }: { out?: string }) => {
      const directory = await sample(pid, out);
      if (directory === undefined) return;
      const lines = await withProgress(async (onProgress) => {
        onProgress('Looking up source lines');
        const recording = await openRecording(directory);
        return describeAttached(recording, await lastStacks(recording));
      });
      await printLines(lines);
      say(`The job was left running. To see this again: rankscope report ${quote(directory)}`);
    });
}

function processId(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a process id, such as "pgrep -a mpirun" prints.');
}

/** Undefined if it was interrupted. What was started on other nodes is then ended, and no recording is left. */
async function sample(pid: number, out: string | undefined): Promise<string | undefined> {
  const stop = new AbortController();
  const interrupt = (name: NodeJS.Signals): void => {
    process.exitCode = 128 + constants.signals[name];
    stop.abort();
  };
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  const directory = (name: string): string => out ?? newRecordingPath(defaultRecordingRoot(), name);
  try {
    return await withProgress((onProgress) =>
      attachToJob({ pid, directory, signal: stop.signal, onProgress }),
    );
  } catch (error) {
    if (!stop.signal.aborted) throw error;
    return undefined;
  } finally {
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  }
}
