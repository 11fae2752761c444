// What `rankscope run` itself costs beside a job that keeps every call site above its allowance.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { countOf } from '../extension/core/wording';
import { type Benchmark, CLI, compile, type Figure, JOB_ENVIRONMENT } from './measure';

/** On two cores the first job is checked as it runs, the second at its end, and the third also after 30 s. */
const JOBS = [
  { ranks: 1, seconds: 20 },
  { ranks: 2, seconds: 20 },
  { ranks: 2, seconds: 40 },
];
const REDUCTIONS = ['double', 'complex', 'minloc', 'bits', 'nan', 'long-double'];
const TIME_LIMIT_MS = 300_000;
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
    timeout: TIME_LIMIT_MS,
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
  const job = (ranks: number, seconds: number): string[] => [
    'mpirun.openmpi',
    '--oversubscribe',
    '-n',
    `${ranks}`,
    program,
    `${seconds}`,
    '0',
  ];
  const figures: Figure[] = [];
  for (const { ranks, seconds } of JOBS) {
    const bare = await follow(job(ranks, 1));
    const out = path.join(scratch, `${ranks}-${seconds}`);
    const { cpu, ending } = await follow([...CLI, 'run', '--out', out, '--', ...job(ranks, seconds)]);
    figures.push(
      {
        what: `The command's processor time over ${seconds} busy seconds of ${countOf(ranks, 'rank')}`,
        value: `${cpu.toFixed(2)} s, ${((100 * cpu) / seconds).toFixed(1)}% of a core`,
      },
      shutDown('  added shut-down, with every check', ending - bare.ending),
    );
  }
  return [...figures, ...(await afterLargeReductions(scratch))];
};

async function afterLargeReductions(scratch: string): Promise<Figure[]> {
  const program = await compile('mpicc.openmpi', 'large_reductions', scratch);
  const figures: Figure[] = [];
  for (const kind of REDUCTIONS) {
    const job = ['mpirun.openmpi', '--oversubscribe', '-n', '2', program, kind];
    const bare = await follow(job);
    const { ending } = await follow([...CLI, 'run', '--out', path.join(scratch, kind), '--', ...job]);
    figures.push(shutDown(`Added shut-down after 1,000 reductions of 32 KiB: ${kind}`, ending - bare.ending));
  }
  return figures;
}

function shutDown(what: string, added: number): Figure {
  return { what, value: `${added.toFixed(2)} s`, target: { text: 'under 0.3 s', met: added < 0.3 } };
}
