import { cp, mkdir, rm } from 'node:fs/promises';
import path from 'node:path';
import * as vscode from 'vscode';
import { withoutLinks } from '../../../core/printable';
import { messageOf, UserError } from '../../../core/user-error';
import { hasOutput, removeOutput } from '../../../recording/output-files';
import type { Shell, TargetArgument } from '../../../shell/shell';
import type { Entry, Library } from './library';
import type { JobsNode } from './tree';

export type EntryArgument = JobsNode | TargetArgument;

/** The recording that a command is about: a tree row's, a target's, or else the active job's. */
export function entryFor(shell: Shell, library: Library, argument: EntryArgument): Entry {
  const entry =
    argument && 'entry' in argument ? argument.entry : library.entryOf(shell.targetOf(argument).job);
  if (!entry) throw new vscode.CancellationError();
  return entry;
}

export function registerRecordingCommands(shell: Shell, library: Library): void {
  const command = (name: string, run: (entry: Entry) => unknown): void =>
    shell.command(name, (argument: EntryArgument) => run(entryFor(shell, library, argument)));

  shell.command('openRecording', async (argument: unknown) => {
    const folder = argument instanceof vscode.Uri ? argument : await askForRecording();
    if (!folder) return;
    const job = await library.open(path.resolve(folder.fsPath));
    await vscode.commands.executeCommand('rankscope.showJob', { job }, { preserveFocus: true });
  });
  command('saveRecording', (entry) => (entry.stored ? library.save(entry, true) : saveCopy(entry)));
  command('unsaveRecording', (entry) => library.save(entry, false));
  command('saveRecordingAs', saveCopy);
  command('copyRecordingPath', ({ directory }) => vscode.env.clipboard.writeText(directory));
  command('closeRecording', ({ directory }) => library.forget(directory));
  command('deleteRecording', async (entry) => {
    const question = `Delete the recording of ${entry.description.name}?`;
    const detail = `${entry.directory}\n\nOnly RankScope's own files go. This cannot be undone.`;
    if (await vscode.window.showWarningMessage(withoutLinks(question), { modal: true, detail }, 'Delete')) {
      if (await library.delete(entry)) return;
      const rest = `The recording is deleted. ${entry.directory} stays, with the files that are yours.`;
      void vscode.window.showInformationMessage(withoutLinks(rest));
    }
  });
}

async function askForRecording(): Promise<vscode.Uri | undefined> {
  const chosen = await vscode.window.showOpenDialog({
    title: 'Open Recording',
    canSelectFiles: false,
    canSelectFolders: true,
    defaultUri: vscode.workspace.workspaceFolders?.[0]?.uri,
  });
  return chosen?.[0];
}

async function saveCopy({ directory, job, run }: Entry): Promise<void> {
  if (run ?? job?.isRunning)
    throw new UserError('The job is still running.', 'Save a copy when it has ended.');
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  const defaultUri = folder && vscode.Uri.joinPath(folder, path.basename(directory));
  const copy = (await vscode.window.showSaveDialog({ title: 'Save Recording As', defaultUri }))?.fsPath;
  if (!copy) return;
  const fail = (error: unknown): never => {
    throw new UserError(
      `The recording could not be saved as ${copy} (${messageOf(error)}).`,
      'Choose a new name in a folder that you can write to and that has room.',
    );
  };
  // This fails on anything that exists, so what is removed below is never the user's.
  await mkdir(copy, { mode: 0o700 }).catch(fail);
  const progress = {
    location: vscode.ProgressLocation.Notification,
    title: 'Saving the recording',
    cancellable: true,
  };
  await vscode.window.withProgress(progress, async (_, token) => {
    try {
      await cp(directory, copy, { recursive: true, filter: () => !token.isCancellationRequested });
      if (token.isCancellationRequested) throw new vscode.CancellationError();
    } catch (error) {
      await rm(copy, { recursive: true, force: true });
      throw token.isCancellationRequested ? new vscode.CancellationError() : fail(error);
    }
  });
  if (await hasOutput(copy)) await offerToRemoveOutput(copy);
}

async function offerToRemoveOutput(copy: string): Promise<void> {
  const holds = `${path.basename(copy)} holds the job's launch line, data and output, with what was typed into it. Check for secrets before you share it.`;
  if (await vscode.window.showInformationMessage(withoutLinks(holds), 'Remove Output from the Copy'))
    await removeOutput(copy);
}
