import path from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../../../core/user-error';
import { findExecutables } from '../../../launch/executables';
import { jobName } from '../../../launch/launch-line';
import type { Job } from '../../../shell/job';
import { chosenPython } from '../../../shell/python-extension';
import type { Shell } from '../../../shell/shell';
import { askForJob, requireTrust } from '../../jobs/editor';

/** Offers `rankscope` configurations, and fills in what one leaves out. */
export function registerConfigurations(shell: Shell): void {
  const complete = async (
    given: vscode.DebugConfiguration,
  ): Promise<vscode.DebugConfiguration | undefined> => {
    // F5 without a launch.json.
    if (!given.type) return askForConfiguration(shell).then((asked) => asked && { ...given, ...asked });
    const namesNoJob = given.request === 'attach' && given.recording === undefined;
    return namesNoJob ? { ...attachTo(shell.targetOf(undefined).job), ...given } : given;
  };
  shell.own(
    vscode.debug.registerDebugConfigurationProvider('rankscope', {
      provideDebugConfigurations: async (folder) => [await firstConfiguration(folder)],
      resolveDebugConfiguration: async (_, given) => {
        const configuration = await shell.attempt(() => complete(given));
        // The debug console would cover the job's terminal.
        return configuration && { internalConsoleOptions: 'neverOpen', ...configuration };
      },
    }),
  );
  shell.command('debugJob', async () => {
    const configuration = await askForConfiguration(shell);
    if (configuration)
      await vscode.debug.startDebugging(vscode.workspace.workspaceFolders?.[0], configuration);
  });
}

export function attachTo(job: Job): vscode.DebugConfiguration {
  if (job.debugging) throw new UserError('The job is being debugged already.', 'See the Call Stack view.');
  if (!job.debuggerAction) throw new UserError('The job has ended.', 'Start it with F5 to debug it.');
  return {
    type: 'rankscope',
    request: 'attach',
    name: `${job.name} (attached)`,
    recording: job.recording.directory,
  };
}

async function askForConfiguration(shell: Shell): Promise<vscode.DebugConfiguration | undefined> {
  requireTrust();
  const job = await askForJob(shell.context.workspaceState);
  return job && { ...job, type: 'rankscope', request: 'launch', name: job.name ?? jobName(job.command) };
}

async function firstConfiguration(folder?: vscode.WorkspaceFolder): Promise<vscode.DebugConfiguration> {
  const root = folder?.uri.fsPath;
  const [best] = root ? await findExecutables(root, undefined, chosenPython) : [];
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
