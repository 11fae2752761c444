import { homedir } from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import { withoutLinks } from '../../../core/printable';
import { countOf, formatBytes, formatCount } from '../../../core/wording';
import { withoutIcons } from '../../../shell/shell';
import type { CaptureCache } from '../capture-cache';
import { isSampled, latestIn, seriesOf } from '../history';
import { exportOf, writeExport, type ExportFormat, type Chunks } from '../io/export-file';
import { selectRows } from '../io/scans';
import type { RowOrder, RowsRef } from '../shown';
import { pickRows, type Table } from '../table';
import { describeCut } from '../wording';

const FORMATS: readonly (vscode.QuickPickItem & { readonly format: ExportFormat })[] = [
  { format: 'csv', label: 'CSV', description: 'for a spreadsheet' },
  { format: 'json', label: 'JSON', description: 'with the call and its place' },
  { format: 'npy', label: 'NumPy', description: '.npy with a structured dtype' },
];
const TITLE = 'Export Buffer';
const REPORT_BYTES = 4 << 20;

export async function exportBuffer(cache: CaptureCache, { ref, order }: RowsRef): Promise<void> {
  // Open the buffer before the dialogs: a running job may evict it while they are shown.
  const opened = await cache.table(ref);
  const { capture } = opened;
  const kept = (await latestIn(cache.recording, seriesOf(capture)))?.total ?? 0;
  const table = await askForRows(opened.table, order);
  if (!table) return;
  const { format } =
    (await vscode.window.showQuickPick(FORMATS, { title: TITLE, ignoreFocusOut: true })) ?? {};
  if (!format) return;
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(homedir());
  const call = capture.site.call.replace(/\W/g, '');
  const number = Number.isNaN(capture.callNumber) ? `id${capture.id}` : `call${capture.callNumber}`;
  const name = `${call}-rank${capture.process.rank}-${number}-${capture.direction}.${format}`;
  const target = await vscode.window.showSaveDialog({
    title: 'Export Buffer To',
    defaultUri: vscode.Uri.joinPath(folder, name),
  });
  if (!target) return;

  const chunks = exportOf(
    opened,
    { ...opened, table },
    format,
    isSampled(capture.process, capture.site.key, kept),
  );
  const file = path.basename(target.fsPath);
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: withoutLinks(`Exporting ${file}`),
    cancellable: true,
  };
  await vscode.window.withProgress(options, (progress, token) => {
    const report = (bytes: number): void => progress.report({ message: formatBytes(bytes) });
    return writeExport(target.fsPath, counted(chunks, report), signalOf(token));
  });
  const cut = describeCut(capture);
  const message = withoutLinks(`Exported ${file}. ${cut ?? ''}`);
  void (cut ? vscode.window.showWarningMessage(message) : vscode.window.showInformationMessage(message));
}

/** Where the table is filtered or sorted, the user chooses between those rows and all. Undefined if they cancel. */
export async function askForRows(table: Table, order: RowOrder): Promise<Table | undefined> {
  const { filter, sort } = order;
  if (!filter && !sort) return table;
  const { rows, matches } = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: 'Filtering and sorting', cancellable: true },
    (_, token) => selectRows(table, order, { signal: signalOf(token) }),
  );
  const count = rows.length < matches ? `the first ${formatCount(rows.length)} of ` : '';
  const how = [
    count + countOf(matches, 'row'),
    filter && `where ${filter}`,
    sort && `sorted by ${sort.path}`,
  ];
  const items = [
    {
      label: filter ? 'Filtered rows' : 'Sorted rows',
      description: withoutIcons(how.filter(Boolean).join(', ')),
      table: pickRows(table, rows),
    },
    { label: 'All rows', description: `${countOf(table.shownRows, 'row')}, in the buffer's order`, table },
  ];
  return (await vscode.window.showQuickPick(items, { title: TITLE, ignoreFocusOut: true }))?.table;
}

export function signalOf(token: vscode.CancellationToken): AbortSignal {
  const controller = new AbortController();
  token.onCancellationRequested(() => controller.abort());
  return controller.signal;
}

async function* counted(chunks: Chunks, report: (bytes: number) => void): Chunks {
  let [written, reported] = [0, 0];
  for await (const chunk of chunks) {
    yield chunk;
    written += chunk.length;
    if (written - reported >= REPORT_BYTES) report((reported = written));
  }
}
