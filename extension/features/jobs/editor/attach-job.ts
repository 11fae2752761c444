import * as vscode from 'vscode';
import { withoutLinks } from '../../../core/printable';
import { countOf } from '../../../core/wording';
import { attachToJob } from '../../../launch/attach/attach';
import { findLocalJobs, type LocalJob } from '../../../launch/attach/local-jobs';
import { HERE } from '../../../launch/attach/node-route';
import { ProcessList } from '../../../launch/attach/process-list';
import { isLauncher } from '../../../launch/attach/ranks';
import { newRecordingPath } from '../../../launch/store';
import { type Shell, withoutIcons } from '../../../shell/shell';
import { showCommand } from './describe';
import type { Library } from './library';
import { requireTrust } from './runner';

const TITLE = 'Attach to Running Job';

interface Choice extends vscode.QuickPickItem {
  readonly pid?: number;
}

export function registerAttachJob(shell: Shell, library: Library): void {
  shell.command('attachToJob', async () => {
    requireTrust();
    const pid = await askForPid();
    if (pid === undefined) return;
    const options = { location: vscode.ProgressLocation.Notification, title: 'Attaching', cancellable: true };
    const directory = await vscode.window.withProgress(options, (progress, token) => {
      const stop = new AbortController();
      token.onCancellationRequested(() => stop.abort());
      return attachToJob({
        pid,
        directory: (name) => newRecordingPath(library.root, name),
        signal: stop.signal,
        onProgress: (text) => progress.report({ message: withoutLinks(text) }),
      });
    });
    const job = await library.open(directory);
    await vscode.commands.executeCommand('rankscope.showStacks', { job }, { preserveFocus: true });
  });
}

async function askForPid(): Promise<number | undefined> {
  const jobs = (await findLocalJobs(await ProcessList.read(HERE))).filter(
    // Any command that srun starts is a task, and a shell is no job to attach to.
    ({ process, ranks }) => isLauncher(process) || ranks.some((rank) => rank.process.hasMpi),
  );
  const typed: Choice = { label: '$(edit) Enter a Process Id…', alwaysShow: true };
  const chosen = await vscode.window.showQuickPick([...jobs.map(choiceOf), typed], {
    title: TITLE,
    placeHolder:
      jobs.length > 0
        ? 'Choose a job. It is sampled for a few seconds, and runs on.'
        : 'No MPI job of yours runs on this machine.',
    matchOnDescription: true,
    matchOnDetail: true,
  });
  if (chosen !== typed) return chosen?.pid;
  const text = await vscode.window.showInputBox({
    title: TITLE,
    prompt: "The process id of the job's launcher, or of any rank",
    validateInput: (value) => (/^\s*[1-9]\d{0,8}\s*$/.test(value) ? undefined : 'Give a whole number.'),
  });
  return text === undefined ? undefined : Number(text);
}

function choiceOf({ process, name, ranks, step }: LocalJob): Choice {
  const size = step?.tasks ?? ranks[0]?.size;
  return {
    pid: process.pid,
    label: withoutIcons(name),
    description: [size && countOf(size, 'rank'), `pid ${process.pid}`, step && `step ${step.id}`]
      .filter(Boolean)
      .join(' · '),
    detail: withoutIcons(`${showCommand(process)}, in ${process.cwd}`),
  };
}
