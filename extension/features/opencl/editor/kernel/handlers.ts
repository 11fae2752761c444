import { appendFile } from 'node:fs/promises';
import path from 'node:path';
import * as vscode from 'vscode';
import { withoutLinks } from '../../../../core/printable';
import type { Handlers } from '../../../../shell/panel';
import type { Shell } from '../../../../shell/shell';
import { openSource } from '../../../../shell/source';
import { csvOf, npyOf, type RowsRef } from '../../../buffers';
import { askForRows, signalOf } from '../../../buffers/editor';
import { writeExport, TableReader } from '../../../buffers/io';
import { listDevices } from '../../io/kernel/devices';
import type { KernelApi } from '../../kernel/protocol';
import type { KernelRunner } from './runner';

export function kernelHandlers(shell: Shell, runner: KernelRunner): Handlers<KernelApi> {
  const reader = new TableReader(runner.outputs);
  const home = path.dirname(runner.file);
  const act = (action: () => Promise<unknown>): Promise<null> => shell.attempt(action).then(() => null);
  return {
    setup: () => runner.setup(),
    parameters: ({ options }) => runner.parameters(options),
    version: (setup) => runner.version(setup),
    devices: (_, { signal }) => listDevices(signal),
    run: (setup, context) => runner.run(setup, context),
    async chooseFile() {
      const options = {
        title: 'Fill the Buffer From',
        defaultUri: vscode.Uri.file(home),
        filters: { NumPy: ['npy'] },
      };
      const [chosen] = (await vscode.window.showOpenDialog(options)) ?? [];
      return chosen ? path.relative(home, chosen.fsPath) : null;
    },
    openSetupFile: () =>
      act(async () => {
        await appendFile(runner.setupFile, '');
        await openSource({ file: runner.setupFile, line: 1 });
      }),

    page: (request, { signal }) => reader.page(request, { signal }),
    position: ({ ref, order, row }, { signal }) => reader.positionOf(ref, order, row, { signal }),
    copy: (request, { signal }) =>
      act(async () => vscode.env.clipboard.writeText(await reader.text(request, { signal }))),
    export: (rows) => act(() => exportOutput(runner, rows)),
  };
}

async function exportOutput(runner: KernelRunner, { ref, order }: RowsRef): Promise<void> {
  const table = await askForRows((await runner.outputs.table(ref)).table, order);
  if (!table) return;
  const target = await vscode.window.showSaveDialog({
    title: 'Export Buffer To',
    defaultUri: vscode.Uri.file(path.join(path.dirname(runner.file), `${runner.name}-${ref.part}.npy`)),
    filters: { 'NumPy or CSV': ['npy', 'csv'] },
  });
  if (!target) return;
  const title = withoutLinks(`Exporting ${path.basename(target.fsPath)}`);
  await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title, cancellable: true },
    (_, token) =>
      writeExport(
        target.fsPath,
        /\.csv$/i.test(target.fsPath) ? csvOf(table) : npyOf(table),
        signalOf(token),
      ),
  );
}
