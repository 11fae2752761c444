import * as vscode from 'vscode';
import { plainText, type Shell } from '../shell/shell';
import { openSource } from '../shell/source';
import type { Row, RowOptions } from './row';
import { ObjectTree } from './tree';

const NOTICE_MS = 3000;

export function registerOpenCl(shell: Shell): void {
  const tree = new ObjectTree(shell);
  // A key binding passes no row.
  const optionsOf = (row?: Row): RowOptions | undefined => (row ?? tree.selection)?.options;
  const copy = async (row?: Row): Promise<void> => {
    const text = optionsOf(row)?.handle ?? optionsOf(row)?.value;
    if (text === undefined) return;
    await vscode.env.clipboard.writeText(text);
    vscode.window.setStatusBarMessage(optionsOf(row)?.handle ? `Copied ${text}` : 'Copied', NOTICE_MS);
  };

  shell.command('opencl.copyHandle', copy);
  shell.command('opencl.copyValue', copy);
  shell.command('opencl.goToCreation', async (row?: Row) => {
    const location = optionsOf(row)?.location;
    if (location) await openSource(location);
  });
  shell.command('opencl.showReleased', () => tree.showReleased(true));
  shell.command('opencl.hideReleased', () => tree.showReleased(false));
  shell.command('opencl.refreshDevices', () => tree.surveyAgain());
  shell.command(
    'opencl.explain',
    (message: string) => void vscode.window.showWarningMessage(plainText(message)),
  );
}
