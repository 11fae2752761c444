import * as vscode from 'vscode';
import { examineMachine } from '../../../launch/doctor/machine';
import type { Shell } from '../../../shell/shell';
import { requireTrust } from './runner';

/** `rankscope doctor`, for those who have installed only the extension. */
export function registerMachineCheck(shell: Shell, recordingRoot: string): void {
  let output: vscode.OutputChannel | undefined;
  shell.command('checkMachine', async () => {
    requireTrust();
    if (!output) shell.own((output = vscode.window.createOutputChannel('RankScope Machine Check')));
    output.replace('Running a few small jobs…\n');
    output.show();
    const lines = (await examineMachine(recordingRoot)).map(
      ({ status, name, detail, remedy }) =>
        `${status}: ${name}: ${detail}\n${remedy ? `    ${remedy}\n` : ''}`,
    );
    output.replace(lines.join(''));
  });
}
