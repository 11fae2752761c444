import path from 'node:path';
import * as vscode from 'vscode';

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
