import * as vscode from 'vscode';
import { UserError } from '../../../core/user-error';
import { formatCommand } from '../../../launch/shell-line';
import { isPanel } from '../../../shell/panel';
import type { Shell, TargetArgument } from '../../../shell/shell';
import { openSource } from '../../../shell/source';
import { registerAttachJob } from './attach-job';
import { registerMachineCheck } from './check-machine';
import { registerExample } from './example';
import { createJobPanel } from './job-panel';
import { type Entry, type JobRequest, Library } from './library';
import { type EntryArgument, entryFor, registerRecordingCommands } from './recording-commands';
import { askForJob } from './run-job';
import { requireTrust, Runner } from './runner';
import { registerStatusBar } from './status-bar';
import { type JobsNode, registerJobsTree } from './tree';

export function registerJobs(shell: Shell): { library: Library; runner: Runner } {
  const library = new Library(shell);
  registerJobsTree(shell, library);
  const panel = createJobPanel(shell, library);
  // A panel that is open already follows the new job, and the user chose which one is in front.
  const runner = new Runner(shell, library, (job) => {
    if (!isAnyPanelOpen()) panel.show({ job }, { preserveFocus: true });
  });
  registerStatusBar(shell);
  registerRecordingCommands(shell, library);
  registerExample(shell, runner);
  registerAttachJob(shell, library);
  registerMachineCheck(shell, library.root);

  shell.command('showJob', (argument: TargetArgument) => panel.show(shell.targetOf(argument)));
  shell.command('runJob', async () => {
    requireTrust();
    const request = await askForJob(shell.context.workspaceState);
    if (request) await runner.start(request);
  });
  shell.command('runAgain', async (argument: EntryArgument) => {
    requireTrust();
    const entry = entryFor(shell, library, argument);
    const again = entry.debugAgain ?? entry.request ?? (await confirmRecordedCommand(entry));
    if (!again) return;
    await entry.run?.stop();
    await (typeof again === 'function' ? again() : runner.start(again));
  });
  shell.command('stopJob', async (argument: EntryArgument) => {
    const { run, job } = entryFor(shell, library, argument);
    if (run) await run.stop();
    else if (job?.isRunning)
      throw new UserError('This window did not start the job.', 'Stop it where it was started.');
  });
  shell.command('showOutput', (argument: EntryArgument) => {
    const { terminal } = entryFor(shell, library, argument);
    if (terminal && vscode.window.terminals.includes(terminal)) {
      terminal.show();
      return;
    }
    throw new UserError("The job's terminal is gone, and a recording holds no output.", 'Run the job again.');
  });
  shell.command('jobs.open', async (node: JobsNode) => {
    const job = await library.open(node.entry.directory);
    if (node.location) await openSource(node.location);
    else if (node.entry.description.attached)
      await vscode.commands.executeCommand('rankscope.showStacks', { job });
    else panel.show(node.target ?? { job }, { preserveFocus: true });
  });
  void shell.attempt(() => library.load());
  return { library, runner };
}

function isAnyPanelOpen(): boolean {
  return vscode.window.tabGroups.all.some(({ activeTab }) => isPanel(activeTab));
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
