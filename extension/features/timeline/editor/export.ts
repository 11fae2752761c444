import { homedir } from 'node:os';
import * as vscode from 'vscode';
import { withoutLinks } from '../../../core/printable';
import type { Job } from '../../../shell/job';
import { loadOtf2 } from '../io/otf2-library';
import { exportTrace, type TraceFormat } from '../io/trace-export';

const FORMATS: readonly (vscode.QuickPickItem & { readonly format: TraceFormat; readonly suffix: string })[] =
  [
    { format: 'perfetto', suffix: 'json', label: 'Perfetto', description: 'one JSON file' },
    {
      format: 'otf2',
      suffix: 'otf2',
      label: 'OTF2',
      description: 'an archive for Vampir and other HPC tools',
    },
  ];

export async function askAndExport({ name, recording }: Job): Promise<void> {
  const choice = await vscode.window.showQuickPick(FORMATS, { title: 'Export Trace', ignoreFocusOut: true });
  if (!choice) return;
  // Report a missing library before asking where to save.
  if (choice.format === 'otf2') loadOtf2();
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(homedir());
  const target = await vscode.window.showSaveDialog({
    title: 'Export Trace To',
    defaultUri: vscode.Uri.joinPath(folder, `${name.replace(/[^\w-]+/g, '-')}-trace.${choice.suffix}`),
  });
  if (!target) return;

  const options = {
    location: vscode.ProgressLocation.Notification,
    title: 'Exporting the trace',
    cancellable: true,
  };
  const { file, notes } = await vscode.window.withProgress(options, (progress, token) => {
    const controller = new AbortController();
    token.onCancellationRequested(() => controller.abort());
    let shown = 0;
    const report = (fraction: number): void => {
      const percent = Math.floor(100 * fraction);
      if (percent > shown) progress.report({ increment: percent - shown });
      shown = percent;
    };
    return exportTrace(recording.directory, choice.format, target.fsPath, {
      signal: controller.signal,
      report,
    });
  });
  const message = withoutLinks([`Exported ${file}.`, ...notes].join(' '));
  void (notes.length > 0
    ? vscode.window.showWarningMessage(message)
    : vscode.window.showInformationMessage(message));
}
