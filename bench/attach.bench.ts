// How long `rankscope attach` takes on a hung job, whose ranks busy-wait on this machine however few its cores.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import {
  type Benchmark,
  CLI,
  compile,
  type Figure,
  JOB_ENVIRONMENT,
  median,
  run,
  secondsOf,
} from './measure';

const RANKS = Number(process.env.RANKSCOPE_BENCH_RANKS ?? 64);
const ROUNDS = 3;
const LAUNCHERS = { openmpi: ['mpirun.openmpi', '--oversubscribe'], mpich: ['mpirun.mpich'] };

async function measureOn(mpi: string, launcher: readonly string[], scratch: string): Promise<Figure> {
  const program = await compile(`mpicc.${mpi}`, 'hung', scratch);
  // In a session of its own, as a job that was started from another terminal is.
  const job = spawn('timeout', ['280', ...launcher, '-n', `${RANKS}`, program], {
    cwd: scratch,
    env: { ...JOB_ENVIRONMENT, TMPDIR: scratch, OMPI_MCA_btl_vader_backing_directory: scratch },
    stdio: ['ignore', 'pipe', 'ignore'],
    detached: true,
  });
  const ended = once(job, 'close');
  try {
    await Promise.race([once(job.stdout, 'data'), ended]);
    const seconds: number[] = [];
    let isRight = true;
    for (let round = 0; round < ROUNDS; round++) {
      const attaching = run(
        [...CLI, 'attach', `${job.pid}`, '--out', path.join(scratch, `${mpi}-${round}`)],
        scratch,
      );
      seconds.push(await secondsOf(() => attaching));
      const output = await attaching;
      isRight &&=
        output.includes(`\n${RANKS} ranks, sampled`) &&
        output.includes('The odd one out is rank 1.') &&
        !output.includes('not known');
    }
    return {
      what: `${RANKS} ranks of ${mpi}`,
      value: `${median(seconds).toFixed(1)} s, ${isRight ? 'right' : 'WRONG'} answer`,
      target: { text: 'under 5 s', met: isRight && median(seconds) < 5 },
    };
  } finally {
    job.kill();
    await ended;
  }
}

export const measure: Benchmark = async (scratch) => {
  const figures: Figure[] = [];
  for (const [mpi, launcher] of Object.entries(LAUNCHERS))
    figures.push(await measureOn(mpi, launcher, scratch));
  return figures;
};
