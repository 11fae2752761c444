import { appendFile, readFile } from 'node:fs/promises';
import path from 'node:path';
import * as vscode from 'vscode';
import type { Finding } from '../../../core/finding';
import { messageOf, UserError } from '../../../core/user-error';
import type { Job } from '../../../shell/job';
import { suppressionFor, SUPPRESSIONS_FILE } from '../suppressions';
import { FindingDiagnostic } from './diagnostics';

const HEADING = '# Findings that RankScope sets aside, one a line: KIND [PATH[:LINE]]\n';

/** Adds a line for the finding, or for each of its parts, to the job's suppression file. Creates that if needed. */
export async function addSuppression(job: Job, finding: Finding): Promise<void> {
  const { cwd } = job.recording.snapshot.description;
  const folder =
    vscode.workspace.getWorkspaceFolder(vscode.Uri.file(cwd)) ?? vscode.workspace.workspaceFolders?.[0];
  const file = job.analysis?.suppressionsFile ?? (folder && path.join(folder.uri.fsPath, SUPPRESSIONS_FILE));
  if (!file)
    throw new UserError('There is no folder to keep suppressions in.', "Open the program's folder first.");
  const lines = (finding.parts ?? [finding]).map((part) => suppressionFor(part, path.dirname(file)));
  if (lines.some((line) => /[\r\n]/.test(line)))
    throw new UserError('A path with a line break cannot be suppressed.', `Put the kind alone in ${file}.`);
  const before = await readFile(file, 'utf8').catch(() => '');
  const lead = before === '' ? HEADING : before.endsWith('\n') ? '' : '\n';
  await appendFile(file, `${lead}${lines.join('\n')}\n`).catch((error: unknown) => {
    throw new UserError(`${file} cannot be written: ${messageOf(error)}.`, 'Make it writable and try again.');
  });
}

/** Offers to suppress the finding behind a diagnostic. */
export class SuppressionActions implements vscode.CodeActionProvider {
  provideCodeActions(
    _document: vscode.TextDocument,
    _range: vscode.Range,
    { diagnostics }: vscode.CodeActionContext,
  ): vscode.CodeAction[] {
    return diagnostics.flatMap((diagnostic) => {
      if (!(diagnostic instanceof FindingDiagnostic)) return [];
      const { finding } = diagnostic;
      const elsewhere = finding.module ? `in ${path.basename(finding.module)}` : 'everywhere';
      const title = `Suppress ${finding.kind} ${finding.locations.length > 0 ? 'on this line' : elsewhere}`;
      const action = new vscode.CodeAction(title, vscode.CodeActionKind.QuickFix);
      action.diagnostics = [diagnostic];
      action.command = { title, command: 'rankscope.findings.suppress', arguments: [{ finding }] };
      return [action];
    });
  }
}
