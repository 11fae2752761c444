// What the benchmarks of a job's overhead share.
import { mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import path from 'node:path';
import { CLI, run } from './measure';

export interface Mpi {
  readonly name: string;
  readonly title: string;
  readonly library: string;
  /** Starts two ranks, each on a core of its own. */
  readonly launcher: readonly string[];
}

export const OPEN_MPI: Mpi = {
  name: 'openmpi',
  title: 'Open MPI',
  library: 'libmpi.so.40',
  launcher: ['mpirun.openmpi', '--bind-to', 'core', '-n', '2'],
};
const MPICH: Mpi = {
  name: 'mpich',
  title: 'MPICH',
  library: 'libmpich.so.12',
  launcher: ['mpirun.mpich', '-bind-to', 'core', '-n', '2'],
};
export const MPIS = [OPEN_MPI, MPICH];

/** `rankscope run` reads and checks the recording while the job runs. */
export function recorded(capture: 'sampled' | 'full', job: readonly string[]): string[] {
  return [...CLI, 'run', '--out', 'recording', '--capture', capture, '--', ...job];
}

export interface Outcome {
  readonly output: string;
  readonly seconds: number;
  /** Of all that lay in its folder at the end. */
  readonly bytes: number;
}

/** Runs a command in a new folder, which `prepare` may fill, and removes what it wrote. */
export async function runAfresh(
  command: readonly string[],
  scratch: string,
  prepare?: (folder: string) => Promise<void>,
): Promise<Outcome> {
  const folder = await mkdtemp(path.join(scratch, 'run-'));
  await prepare?.(folder);
  const start = performance.now();
  const output = await run(command, folder);
  const seconds = (performance.now() - start) / 1000;
  let bytes = 0;
  for (const file of await readdir(folder, { recursive: true }))
    bytes += (await stat(path.join(folder, file))).size;
  await rm(folder, { recursive: true });
  return { output, seconds, bytes };
}
