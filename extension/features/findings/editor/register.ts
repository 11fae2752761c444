import * as vscode from 'vscode';
import type { FindingKind } from '../../../core/finding';
import type { Job } from '../../../shell/job';
import type { Shell } from '../../../shell/shell';
import { SUPPRESSIONS_FILE } from '../suppressions';
import { Diagnostics } from './diagnostics';
import { addSuppression, SuppressionActions } from './suppress';
import { registerFindingsTree, type Row } from './tree';

export function registerFindings(shell: Shell): void {
  registerFindingsTree(shell);
  new Diagnostics(shell);
  const reapply = (): Promise<unknown> =>
    shell.attempt(() => Promise.all(shell.jobs.map((job) => job.applySuppressions())));
  const watcher = vscode.workspace.createFileSystemWatcher(`**/${SUPPRESSIONS_FILE}`);
  shell.own(
    watcher,
    watcher.onDidCreate(reapply),
    watcher.onDidChange(reapply),
    watcher.onDidDelete(reapply),
    // The file may lie above the workspace, where nothing is watched.
    vscode.workspace.onDidSaveTextDocument(
      ({ fileName }) => fileName.endsWith(SUPPRESSIONS_FILE) && reapply(),
    ),
    vscode.languages.registerCodeActionsProvider('*', new SuppressionActions(), {
      providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
    }),
  );

  shell.command('findings.suppress', async (row?: Row) => {
    if (row?.finding) await addSuppression(shell.targetOf(undefined).job, row.finding);
    await reapply();
  });
  shell.command('findings.checkAgain', (job: Job) => job.checkAgain());
  shell.command('findings.explain', (kind: FindingKind) => {
    const page = vscode.Uri.joinPath(shell.context.extensionUri, 'docs', 'reference', 'findings.md');
    return vscode.commands.executeCommand('markdown.showPreview', page.with({ fragment: kind }));
  });
}
