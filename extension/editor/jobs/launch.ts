import { homedir } from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import { findExecutables } from '../../job/executables';
import { parseLaunchConfiguration } from '../../job/launch-configuration';
import { requestFor } from '../../job/request';
import type { Shell } from '../shell/shell';
import { LaunchAdapter } from './launch-adapter';
import type { Runner } from './runner';

export function registerLaunchConfigurations(shell: Shell, runner: Runner): void {
  let warned = false;
  shell.own(
    vscode.debug.registerDebugConfigurationProvider('rankscope', {
      provideDebugConfigurations: async (folder) => [await firstConfiguration(folder)],
      resolveDebugConfiguration: (_, configuration) => {
        if (!configuration.type) {
          // F5 without a launch.json.
          void vscode.commands.executeCommand('rankscope.runJob');
          return undefined;
        }
        if (!warned && !configuration.noDebug && vscode.debug.breakpoints.some(({ enabled }) => enabled)) {
          warned = true;
          void vscode.window.showInformationMessage(
            'RankScope inspects a job but does not stop it at breakpoints.',
          );
        }
        // These keep the empty debug views from covering the Jobs view and the job's terminal.
        return { internalConsoleOptions: 'neverOpen', ...configuration, noDebug: true };
      },
    }),
    vscode.debug.registerDebugAdapterDescriptorFactory('rankscope', {
      createDebugAdapterDescriptor: ({ configuration, workspaceFolder }) => {
        const folder = (workspaceFolder ?? vscode.workspace.workspaceFolders?.[0])?.uri.fsPath ?? homedir();
        const adapter = new LaunchAdapter(
          async () => runner.start(await requestFor(parseLaunchConfiguration(configuration), folder)),
          (error) => shell.explain(error),
        );
        // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- made for this use
        return new vscode.DebugAdapterInlineImplementation(adapter);
      },
    }),
  );
}

async function firstConfiguration(folder?: vscode.WorkspaceFolder): Promise<vscode.DebugConfiguration> {
  const root = folder?.uri.fsPath;
  const [best] = root ? await findExecutables(root) : [];
  const program = root && best ? path.relative(root, best.path) : 'solver';
  return {
    type: 'rankscope',
    request: 'launch',
    name: path.basename(program),
    program: `\${workspaceFolder}/${program}`,
    args: [],
    ...(best?.mpi === false ? {} : { ranks: 4 }),
  };
}
