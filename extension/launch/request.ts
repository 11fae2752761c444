import path from 'node:path';
import { composeCommand } from './compose';
import type { JobOptions } from './job';
import type { LaunchConfiguration } from './launch-configuration';
import type { ChosenPython } from './python/interpreters';
import { commandFromLine } from './shell-line';

export type JobRequest = Pick<
  JobOptions,
  'command' | 'cwd' | 'env' | 'name' | 'replayUserOps' | 'checkKernels'
> &
  Partial<Pick<JobOptions, 'capture'>>;

export async function requestFor(
  configuration: LaunchConfiguration,
  folder: string,
  chosenPython?: ChosenPython,
): Promise<JobRequest> {
  const { name, env, capture, replayUserOps, checkKernels } = configuration;
  const cwd = path.resolve(folder, configuration.cwd ?? '.');
  const command =
    configuration.command === undefined
      ? await composeCommand(configuration, { cwd, env, chosenPython })
      : configuration.command;
  return {
    name,
    cwd,
    env,
    capture,
    replayUserOps,
    checkKernels,
    command: typeof command === 'string' ? commandFromLine(command) : command,
  };
}
