import { execFile } from 'node:child_process';
import type { Place } from './environment';

const TIME_LIMIT_MILLISECONDS = 20_000;

/** Runs a program and returns its standard output, or undefined if it is missing, fails or hangs. */
export function outputOf(
  file: string,
  args: readonly string[],
  { cwd, environment }: Place,
): Promise<string | undefined> {
  const options = { cwd, env: { ...environment, LC_ALL: 'C' }, timeout: TIME_LIMIT_MILLISECONDS };
  return new Promise((resolve) => {
    execFile(file, args, options, (error, output) => resolve(error ? undefined : output)).stdin?.end();
  });
}
