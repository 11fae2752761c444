import path from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../../../../core/user-error';
import { createTab } from '../../../../shell/panel';
import { PanelSession } from '../../../../shell/panel-session';
import type { Shell } from '../../../../shell/shell';
import { findKernels } from '../../kernel/kernels';
import { kernelHandlers } from './handlers';
import { KernelRunner } from './runner';

const KERNEL_FILES = [
  { scheme: 'file', pattern: '**/*.cl' },
  { scheme: 'file', language: 'opencl' },
];
const MAX_CHARACTERS = 200_000;
const TYPING_PAUSE_MS = 400;

export function registerKernel(shell: Shell): void {
  const tabs = new Map<string, vscode.WebviewPanel>();
  shell.own(
    vscode.languages.registerCodeLensProvider(KERNEL_FILES, { provideCodeLenses: lensesOf }),
    new vscode.Disposable(() => tabs.forEach((tab) => void tab.dispose())),
  );
  shell.command('runKernel', (asked?: { file?: string; kernel?: string }) => {
    if (!vscode.workspace.isTrusted) {
      throw new UserError(
        'RankScope runs no kernel in Restricted Mode.',
        'If you trust this folder, say so with "Workspaces: Manage Workspace Trust".',
      );
    }
    const { file, kernel } =
      asked?.file && asked.kernel ? { file: asked.file, kernel: asked.kernel } : kernelAtCursor();
    const key = JSON.stringify([file, kernel]);
    const shown = tabs.get(key);
    shown?.reveal();
    if (shown) return;
    const tab = openRunner(shell, new KernelRunner(file, kernel));
    tabs.set(key, tab);
    tab.onDidDispose(() => tabs.delete(key));
  });
}

function lensesOf(document: vscode.TextDocument): vscode.CodeLens[] {
  const source = document.getText();
  return (source.length > MAX_CHARACTERS ? [] : findKernels(source)).map(
    ({ name, line }) =>
      new vscode.CodeLens(new vscode.Range(line - 1, 0, line - 1, 0), {
        title: '$(play) Run Kernel',
        command: 'rankscope.runKernel',
        arguments: [{ file: document.uri.fsPath, kernel: name }],
      }),
  );
}

function kernelAtCursor(): { file: string; kernel: string } {
  const editor = vscode.window.activeTextEditor;
  const kernels = editor?.document.uri.scheme === 'file' ? findKernels(editor.document.getText()) : [];
  const found =
    kernels.findLast(({ line }) => line - 1 <= (editor?.selection.active.line ?? 0)) ?? kernels[0];
  if (editor && found) return { file: editor.document.uri.fsPath, kernel: found.name };
  throw new UserError(
    'No kernel is at the cursor.',
    'Open a saved OpenCL C file, and put the cursor in a kernel.',
  );
}

function openRunner(shell: Shell, runner: KernelRunner): vscode.WebviewPanel {
  const title = 'Run Kernel';
  const tab = createTab(shell, 'kernel', title, false);
  const session = new PanelSession(
    shell,
    tab,
    { title, handlers: () => kernelHandlers(shell, runner) },
    runner,
  );
  let pause: NodeJS.Timeout | undefined;
  const changed = (): void => {
    clearTimeout(pause);
    pause = setTimeout(() => session.changed(), TYPING_PAUSE_MS);
  };
  const watcher = vscode.workspace.createFileSystemWatcher(
    new vscode.RelativePattern(vscode.Uri.file(path.dirname(runner.file)), '*.{json,h,cl,npy}'),
  );
  const owned = vscode.Disposable.from(
    runner,
    watcher,
    ...[watcher.onDidChange, watcher.onDidCreate, watcher.onDidDelete].map((event) => event(changed)),
    vscode.workspace.onDidSaveTextDocument(changed),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length === 0) return;
      runner.forgetProblemsIn(document.uri);
      if (document.uri.fsPath === runner.file) changed();
    }),
  );
  tab.onDidDispose(() => {
    clearTimeout(pause);
    owned.dispose();
  });
  return tab;
}
