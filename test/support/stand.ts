import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { environmentIn } from './installed';
import { until } from './processes';
import { compile, locationOf, scratch } from './programs';

export const STAND = 'hangs/stand.c';
export const lineOf = (marker) => `stand.c:${locationOf(STAND, marker).line}`;

/** The command of test/programs/hangs/stand.c, and a function that lets it finish. */
export function standing(mpi) {
  const flag = path.join(scratch('stand'), 'flag');
  writeFileSync(flag, '\0');
  return {
    program: [compile(STAND, mpi, ['-pthread']), flag],
    release: () => writeFileSync(flag, 'x', { flag: 'r+' }),
  };
}

/** Starts a command without RankScope. `pids` are those of its ranks, once all have said that they are ready. */
export async function startBare(command, ranks) {
  const cwd = scratch('bare');
  const env = environmentIn(cwd);
  const child = spawn('timeout', ['100', ...command], { cwd, env, stdio: ['ignore', 'pipe', 'pipe'] });
  const job = { child, output: '', pids: [], exitCode: once(child, 'close').then(([code]) => code) };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (job.output += text));
  const ready = () => [...job.output.matchAll(/ready: rank (\d+) is (\d+)\s/g)];
  await until(() => ready().length === ranks, 'the ranks are ready');
  for (const [, rank, pid] of ready()) job.pids[rank] = Number(pid);
  return job;
}

/** The main threads in the JSON of `rankscope stacks`, each as its ranks and then its frames. */
export function mainStacks(stacks) {
  const name = ({ function: caller, location }) =>
    location ? `${caller} ${path.basename(location.file)}:${location.line}` : caller;
  return stacks
    .filter((stack) => !('thread' in stack))
    .map(({ ranks, frames }) => [ranks, ...frames.map(name)]);
}

/** What `mainStacks` gives for stand.c, where `waiting` are all ranks but rank 1. */
export function standingStacks(waiting) {
  return [
    [waiting, 'MPI_Barrier', `main ${lineOf('WAITS')}`],
    [[1], `newton ${lineOf('COMPUTES')}`, `main ${lineOf('CALLS')}`],
  ];
}
