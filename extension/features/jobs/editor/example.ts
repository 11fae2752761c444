import { unlink } from 'node:fs/promises';
import path from 'node:path';
import * as vscode from 'vscode';
import { buildExample } from '../../../launch/examples';
import { requestFor } from '../../../launch/request';
import type { Shell } from '../../../shell/shell';
import { requireTrust, type Runner } from './runner';

/** `npm start` leaves this file in the folder that it opens. */
const RUN_EXAMPLE_MARK = '.rankscope-run-example';

export function registerExample(shell: Shell, runner: Runner): void {
  shell.command('runExample', () => runExample(shell, runner));
  const runIfMarked = async (): Promise<void> => {
    const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
    if (!folder || !vscode.workspace.isTrusted) return;
    const wasMarked = await unlink(path.join(folder, RUN_EXAMPLE_MARK)).then(
      () => true,
      () => false,
    );
    if (wasMarked) await vscode.commands.executeCommand('rankscope.runExample');
  };
  shell.own(vscode.workspace.onDidGrantWorkspaceTrust(runIfMarked));
  void runIfMarked();
}

async function runExample(shell: Shell, runner: Runner): Promise<void> {
  requireTrust();
  const folder = path.join(shell.context.globalStorageUri.fsPath, 'examples');
  const { program, args, cwd, ranks, source } = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: 'Building the example', cancellable: true },
    (_, token) => {
      const building = new AbortController();
      token.onCancellationRequested(() => building.abort());
      return buildExample(folder, building.signal);
    },
  );
  await vscode.commands.executeCommand('workbench.view.extension.rankscope');
  // A preview would take the place of the walkthrough, which is one too.
  await vscode.window.showTextDocument(vscode.Uri.file(source), {
    viewColumn: vscode.ViewColumn.One,
    preview: false,
  });
  await runner.start(
    await requestFor({ program: `./${path.relative(cwd, program)}`, args: [...args], ranks }, cwd),
  );
}
