import * as vscode from 'vscode';
import { withoutLinks } from '../../../core/printable';
import { UserError } from '../../../core/user-error';
import { formatCommand } from '../../../launch/shell-line';
import { readHostFile } from '../../../recording/host-file';
import { type Shell, withoutIcons } from '../../../shell/shell';
import { showCommand } from './describe';
import type { Entry, JobRequest, Library } from './library';
import { type EntryArgument, entryFor } from './recording-commands';
import { askForJob } from './run-job';
import { requireTrust, type Runner } from './runner';
import { describeRun, isRunning } from './tree-items';

const RESTART = 'Restart It';
const RUN_BOTH = 'Run Both';

/** Run Job, Run Again and Stop Job. */
export function registerRunCommands(shell: Shell, library: Library, runner: Runner): void {
  /** By `jobKeyOf`, until the new run has started. A second click meanwhile means the same run. */
  const restarts = new Map<string, Promise<void>>();

  async function runAgain(entry: Entry): Promise<void> {
    const again = entry.debugAgain ?? entry.request ?? (await confirmRecordedCommand(entry));
    if (!again) return;
    const twins = entry.run
      ? []
      : library.entries.filter((other) => other.run && jobKeyOf(other) === jobKeyOf(entry));
    const answer = twins[0] ? await askAboutTwin(twins[0]) : RESTART;
    if (!answer) return;
    if (answer === RESTART) await (entry.run ?? twins[0]?.run)?.stop();
    await (typeof again === 'function' ? again() : runner.start(again));
  }

  shell.command('runJob', async () => {
    requireTrust();
    const request = await askForJob(shell.context.workspaceState);
    if (request) await runner.start(request);
  });
  shell.command('runAgain', async (argument: EntryArgument) => {
    requireTrust();
    const entry = entryFor(shell, library, argument);
    const key = jobKeyOf(entry);
    if (restarts.has(key)) return;
    const restart = runAgain(entry).finally(() => restarts.delete(key));
    restarts.set(key, restart);
    await restart;
  });
  shell.command('stopJob', async (argument: EntryArgument) => {
    await Promise.allSettled(restarts.values());
    const meant = (argument ?? shell.activeJob) && entryFor(shell, library, argument);
    if (!meant?.run) await runner.findJobs();
    if (meant?.run) {
      await meant.run.stop();
      return;
    }
    const others = library.entries.filter(({ run }) => run);
    if (meant && isRunning(meant) && !meant.description.end) throw await explainUnstoppable(meant);
    if (others.length === 0) void vscode.window.showInformationMessage('No job is running.');
    else await Promise.all((await askWhichToStop(others)).map(async ({ run }) => run?.stop()));
  });
}

/** The same for every run of one line in one folder. */
function jobKeyOf({ description: { cwd, command } }: Entry): string {
  return JSON.stringify([cwd, command]);
}

function askAboutTwin(twin: Entry): Thenable<string | undefined> {
  return vscode.window.showWarningMessage(
    withoutLinks(`Another run of ${twin.description.name} is still going.`),
    { modal: true, detail: `${describeRun(twin)}\n\nTwo runs in one folder may write the same files.` },
    RESTART,
    RUN_BOTH,
  );
}

async function askWhichToStop(running: readonly Entry[]): Promise<readonly Entry[]> {
  const choices = running.map((entry) => ({
    label: withoutIcons(entry.description.name),
    description: describeRun(entry),
    detail: withoutIcons(showCommand(entry.description)),
    entries: [entry],
  }));
  const all = running.length > 1 ? [{ label: 'All Jobs', entries: running }] : [];
  const options = { title: 'Stop Job', placeHolder: 'Choose the running job to stop' };
  return (await vscode.window.showQuickPick([...choices, ...all], options))?.entries ?? [];
}

async function explainUnstoppable({ directory }: Entry): Promise<UserError> {
  const host = await readHostFile(directory);
  return host
    ? new UserError(
        `This window cannot reach the job's host, process ${host.pid} on ${host.machine}.`,
        'Stop the job from the workspace that started it on that machine, or send that process SIGTERM.',
      )
    : new UserError(
        'The job belongs to "rankscope run", or to the debugger of another window.',
        'Stop it where it was started.',
      );
}

/** A recording may come from anyone, so its command is shown before it runs. */
async function confirmRecordedCommand({ description }: Entry): Promise<JobRequest | undefined> {
  const { name, command, cwd, capture } = description;
  const detail = `${formatCommand(command)}\n\nin ${cwd}\n\nA recording does not hold the environment variables that its job was given.`;
  const answer = await vscode.window.showWarningMessage(
    'Run the recorded command?',
    { modal: true, detail },
    'Run',
  );
  return answer && { name, command, cwd, capture };
}
