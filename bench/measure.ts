import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { INSTALLATION_ROOT } from '../extension/recording/installation';

/** One line of the results. */
export interface Figure {
  readonly what: string;
  readonly value: string;
  /** The aim, and whether this run met it. */
  readonly target?: { readonly text: string; readonly met: boolean };
}

/** Each `bench/*.bench.ts` exports one as `measure`. `scratch` is an empty folder of its own. */
export type Benchmark = (scratch: string) => Promise<Figure[]>;

export const CLI = [process.execPath, path.join(INSTALLATION_ROOT, 'dist', 'cli', 'main.js')];
export const JOB_ENVIRONMENT = {
  ...process.env,
  OMPI_ALLOW_RUN_AS_ROOT: '1',
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: '1',
  // Node would read them at every start, and nothing here uses TLS.
  NODE_EXTRA_CA_CERTS: undefined,
};
const TIME_LIMIT_MILLISECONDS = 300_000;

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

/** A confidence interval of 95% or more for the median, by the sign test. With fewer than six values, their range. */
export function medianInterval(values: readonly number[]): [low: number, high: number] {
  const sorted = values.toSorted((a, b) => a - b);
  const count = sorted.length;
  let outside = 0;
  for (let chance = 0.5 ** count, tail = chance; ; outside++) {
    chance *= (count - outside) / (outside + 1);
    tail += chance;
    if (tail > 0.025) break;
  }
  return [sorted[outside] ?? NaN, sorted[count - 1 - outside] ?? NaN];
}

export async function secondsOf(work: () => unknown): Promise<number> {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

/** Runs each variant once a round, starting with another each round, so that drift touches all alike. */
export async function interleave<Name extends string, Result>(
  rounds: number,
  variants: Record<Name, () => Promise<Result>>,
): Promise<Record<Name, Result>[]> {
  const names = Object.keys(variants) as Name[];
  const results: Record<Name, Result>[] = [];
  for (let round = 0; round < rounds; round++) {
    const first = round % names.length;
    const result: Partial<Record<Name, Result>> = {};
    for (const name of [...names.slice(first), ...names.slice(0, first)])
      result[name] = await variants[name]();
    results.push(result as Record<Name, Result>);
  }
  return results;
}

/** Returns its standard output. */
export async function run([program = '', ...args]: readonly string[], cwd: string): Promise<string> {
  return (
    await promisify(execFile)(program, args, {
      cwd,
      env: JOB_ENVIRONMENT,
      timeout: TIME_LIMIT_MILLISECONDS,
      maxBuffer: Infinity,
    })
  ).stdout;
}

/** Builds a C program of bench/programs in `scratch`, and returns its path. */
export async function compile(
  compiler: string,
  name: string,
  scratch: string,
  flags: readonly string[] = [],
): Promise<string> {
  const executable = path.join(scratch, `${name}.${compiler}`);
  await run(
    [compiler, '-O2', '-g', path.join(__dirname, 'programs', `${name}.c`), '-o', executable, ...flags],
    scratch,
  );
  return executable;
}
