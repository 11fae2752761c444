import path from 'node:path';
import * as vscode from 'vscode';
import type { SourceLocation } from '../core/source';
import { UserError } from '../core/user-error';

const MAX_CANDIDATES = 50;

/** Where a recorded file is here: at its own path, or else its best namesake in the workspace. */
export async function findSource(file: string): Promise<vscode.Uri | undefined> {
  const recorded = vscode.Uri.file(file);
  const isFile = await vscode.workspace.fs.stat(recorded).then(
    ({ type }) => (type & vscode.FileType.File) !== 0,
    () => false,
  );
  if (isFile) return recorded;
  const name = path.basename(file);
  const pattern = `**/${name.replace(/[[\]{}*?]/g, '?')}`;
  const candidates = await vscode.workspace.findFiles(pattern, undefined, MAX_CANDIDATES);
  return candidates
    .filter((uri) => path.basename(uri.fsPath) === name)
    .sort((a, b) => sharedTail(b.fsPath, file) - sharedTail(a.fsPath, file))[0];
}

function sharedTail(a: string, b: string): number {
  const others = b.split('/').reverse();
  const parts = a.split('/').reverse();
  const differing = parts.findIndex((part, index) => part !== others[index]);
  return differing < 0 ? parts.length : differing;
}

/** Shows the line, without covering the panel that the user is working in. */
export async function openSource(
  { file, line }: SourceLocation,
  { preserveFocus = false } = {},
): Promise<void> {
  const uri = await findSource(file);
  if (!uri) {
    throw new UserError(
      `The source file ${file} is not on this machine.`,
      "Add the folder with the program's sources to the workspace.",
    );
  }
  const position = new vscode.Position(Math.max(0, line - 1), 0);
  const selection = new vscode.Range(position, position);
  await vscode.window.showTextDocument(uri, { selection, preserveFocus, viewColumn: columnForSource() });
}

function columnForSource(): vscode.ViewColumn {
  const { activeTabGroup, all } = vscode.window.tabGroups;
  const free = [activeTabGroup, ...all].find(
    ({ activeTab }) => !(activeTab?.input instanceof vscode.TabInputWebview),
  );
  return free?.viewColumn ?? vscode.ViewColumn.Beside;
}
