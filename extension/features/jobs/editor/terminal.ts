import * as vscode from 'vscode';
import { printable } from '../../../core/printable';
import type { Job as Run } from '../../../launch/job';
import { outcomeOf, showCommand } from './describe';

/** A terminal on the job's standard streams. Closing it stops the job. */
export function openTerminal(run: Run): vscode.Terminal {
  const output = new vscode.EventEmitter<string>();
  const remark = (text: string): void => output.fire(`\x1b[0;2m${printable(text)}\x1b[0m\r\n`);
  const resize = (size?: vscode.TerminalDimensions): void =>
    size && run.terminal?.resize(size.columns, size.rows);
  const pty: vscode.Pseudoterminal = {
    onDidWrite: output.event,
    open: (size) => {
      resize(size);
      remark(`$ ${showCommand(run.description)}`);
      run.terminal?.onOutput((text) => output.fire(text));
      void run.ended.then((end) => {
        output.fire('\r\n');
        remark(`Job ${outcomeOf({ ...run.description, end }, 'ended')}.`);
        run.notices.forEach(remark);
      });
    },
    close: () => void run.stop(),
    handleInput: (text) => run.terminal?.write(text),
    setDimensions: resize,
  };
  const iconPath = new vscode.ThemeIcon('server-process');
  return vscode.window.createTerminal({
    name: printable(run.description.name),
    iconPath,
    pty,
    isTransient: true,
  });
}
