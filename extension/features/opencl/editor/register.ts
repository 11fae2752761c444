import * as vscode from 'vscode';
import { withoutLinks } from '../../../core/printable';
import type { Shell, TargetArgument } from '../../../shell/shell';
import { openSource } from '../../../shell/source';
import { Contents } from './contents';
import { ProgramDocuments } from './documents';
import type { Row, ObjectTarget } from './row';
import { ObjectTree } from './tree';

const NOTICE_MS = 3000;

export function registerOpenCl(shell: Shell): void {
  const contents = new Contents(shell);
  const tree = new ObjectTree(shell, contents.watches);
  const copy = async (argument?: Row | 'selection'): Promise<void> => {
    const row = argument === 'selection' ? await tree.selection() : argument;
    const text = row?.handle ?? row?.value;
    if (text === undefined) return;
    await vscode.env.clipboard.writeText(text);
    vscode.window.setStatusBarMessage(row?.handle ? `Copied ${text}` : 'Copied', NOTICE_MS);
  };

  shell.command('opencl.copyHandle', copy);
  shell.command('opencl.copyValue', copy);
  shell.command('opencl.goToCreation', async (row?: Row) => {
    const location = row?.location;
    if (location) await openSource(location, { job: shell.activeJob });
  });
  const documents = new ProgramDocuments(shell);
  const onObject = (name: string, act: (target: ObjectTarget) => unknown): void =>
    shell.command(`opencl.${name}`, async (row?: Row) => {
      const target = row?.target;
      if (target) await act(target);
    });
  onObject('showContents', (target) => contents.show(target));
  onObject('showSource', (target) => documents.showSource(target));
  onObject('showBuildLog', (target) => documents.showBuildLog(target));
  onObject('watchKernel', (target) => contents.watch(target, true));
  onObject('unwatchKernel', (target) => contents.watch(target, false));
  onObject('showLaunches', ({ job, clProcess, object }) =>
    contents.panel.show({
      job,
      process: clProcess.process.id,
      tab: 'commands',
      commandName: object.properties.name,
    }),
  );
  shell.command('showOpenCl', (argument: TargetArgument) => contents.panel.show(shell.targetOf(argument)));
  shell.command('opencl.filter', async () => {
    const prompt = 'Words to find in the kind, name, handle, flags or creation line';
    tree.filter =
      (await vscode.window.showInputBox({
        title: 'Filter OpenCL Objects',
        prompt,
        value: tree.filter,
        ignoreFocusOut: true,
      })) ?? tree.filter;
  });
  shell.command('opencl.clearFilter', () => (tree.filter = ''));
  shell.command('opencl.showReleased', () => tree.showReleased(true));
  shell.command('opencl.hideReleased', () => tree.showReleased(false));
  shell.command('opencl.refreshDevices', () => tree.surveyAgain());
  shell.command(
    'opencl.explain',
    (message: string) => void vscode.window.showWarningMessage(withoutLinks(message)),
  );
}
