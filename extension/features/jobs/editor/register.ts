import * as vscode from 'vscode';
import { isPanel, type ShowOptions } from '../../../shell/panel';
import type { Shell, TargetArgument } from '../../../shell/shell';
import { openSource } from '../../../shell/source';
import { registerAttachJob } from './attach-job';
import { registerMachineCheck } from './check-machine';
import { registerExample } from './example';
import { createJobPanel } from './job-panel';
import { Library } from './library';
import { registerOutput } from './output';
import { registerRecordingCommands } from './recording-commands';
import { registerRunCommands } from './run-commands';
import { Runner } from './runner';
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
  registerRunCommands(shell, library, runner);
  registerRecordingCommands(shell, library);
  registerOutput(shell, library, runner.terminals);
  registerExample(shell, runner);
  registerAttachJob(shell, library);
  registerMachineCheck(shell, library.root);

  shell.command('showJob', (argument: TargetArgument, options?: ShowOptions) =>
    panel.show(shell.targetOf(argument), options),
  );
  shell.command('jobs.open', async (node: JobsNode) => {
    const job = await library.open(node.entry.directory);
    if (node.location) await openSource(node.location, { job });
    else if (node.entry.description.attached)
      await vscode.commands.executeCommand('rankscope.showStacks', { job }, { preserveFocus: true });
    else panel.show(node.target ?? { job }, { preserveFocus: true });
  });
  void shell.attempt(() => runner.resume());
  shell.own(
    vscode.window.onDidChangeWindowState(({ focused }) => focused && shell.attempt(() => runner.findJobs())),
  );
  return { library, runner };
}

function isAnyPanelOpen(): boolean {
  return vscode.window.tabGroups.all.some(({ activeTab }) => isPanel(activeTab));
}
