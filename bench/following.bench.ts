// What `rankscope run` itself costs beside a job that keeps every call site above its allowance.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { type Benchmark, CLI, compile, JOB_ENVIRONMENT } from './measure';

const SECONDS = 20;
const TICKS_PER_SECOND = 100;

/** Of all the process's threads, and not of its children. */
function cpuSecondsOf(pid = 0): number {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const [user = NaN, system = NaN] = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(11, 13)
    .map(Number);
  return (user + system) / TICKS_PER_SECOND;
}

/** The command's processor time up to the job's last step, and the seconds from there to its own end. */
async function follow([program = '', ...args]: readonly string[]): Promise<{ cpu: number; ending: number }> {
  const child = spawn(program, args, {
    env: JOB_ENVIRONMENT,
    stdio: ['ignore', 'pipe', 'ignore'],
    timeout: 10_000 * SECONDS,
  });
  const exited = once(child, 'exit');
  await Promise.race([once(child.stdout, 'data'), exited]);
  const [lastStep, cpu] = [performance.now(), cpuSecondsOf(child.pid)];
  await exited;
  if (child.exitCode !== 0) throw new Error(`${program} failed.`);
  return { cpu, ending: (performance.now() - lastStep) / 1000 };
}

export const measure: Benchmark = async (scratch) => {
  const program = await compile('mpicc.openmpi', 'busy', scratch);
  const job = (seconds: number): string[] => [
    'mpirun.openmpi',
    '--oversubscribe',
    '-n',
    '2',
    program,
    `${seconds}`,
    '0',
  ];
  const bare = await follow(job(1));
  const { cpu, ending } = await follow([
    ...CLI,
    'run',
    '--out',
    path.join(scratch, 'out'),
    '--',
    ...job(SECONDS),
  ]);
  const added = ending - bare.ending;
  return [
    {
      what: `The command's processor time over ${SECONDS} busy seconds`,
      value: `${cpu.toFixed(2)} s, ${((100 * cpu) / SECONDS).toFixed(1)}% of a core`,
    },
    {
      what: 'Added shut-down after them, with every check',
      value: `${added.toFixed(2)} s`,
      target: { text: 'under 0.5 s', met: added < 0.5 },
    },
  ];
};
