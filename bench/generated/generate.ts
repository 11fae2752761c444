import { mkdtemp } from 'node:fs/promises';
import path from 'node:path';
import type { Process } from '../../extension/core/job';
import { findDeadlock } from '../../extension/features/hangs/deadlock';
import { openRecording } from '../../extension/recording/recording';
import { CLI, compile, run } from '../measure';
import { multiply } from './multiply';
import { SEED_RANKS } from './placement';

const EXIT_DEADLOCK = 123;

export interface Scenario {
  /** Each is four messages and a reduction on every rank. */
  readonly steps?: number;
  /** `faulty`: one rank passes a NaN, and all send a message that nobody receives. */
  readonly fate?: 'sound' | 'faulty' | 'stuck';
  readonly openCl?: boolean;
}

/** Runs a real job of four ranks in `scratch`, and returns a function that multiplies its recording. */
export async function recordSeed(
  scratch: string,
  { steps = 10, fate = 'sound', openCl = false }: Scenario = {},
): Promise<(ranks: number, directory?: string) => Promise<string>> {
  const folder = await mkdtemp(path.join(scratch, 'generated-'));
  const flags = openCl ? ['-DWITH_OPENCL', '-lOpenCL'] : [];
  const program = await compile('mpicc.openmpi', 'ring', folder, ['-lm', ...flags]);
  const real = path.join(folder, 'real');
  const job = ['mpirun.openmpi', '--oversubscribe', '-n', `${SEED_RANKS}`, program, `${steps}`, fate];
  await run([...CLI, 'run', '--out', real, '--timeout', '120', '--', ...job], folder).catch(
    (error: unknown) => {
      if (fate !== 'stuck' || (error as { code?: number }).code !== EXIT_DEADLOCK) throw error;
    },
  );
  return async (ranks, directory = path.join(folder, `${ranks}`)) => {
    await multiply(real, directory, ranks);
    if (fate === 'stuck') await keepDeadlock(directory);
    return directory;
  };
}

/** The ranks of a stopped job as they were when it stood still, which only a live process can prove. */
export function asBlocked(processes: readonly Process[]): Process[] {
  return processes.map((process) => ({ ...process, state: 'in-call', blockedState: 'blocked', crash: null }));
}

async function keepDeadlock(directory: string): Promise<void> {
  const recording = await openRecording(directory);
  const deadlock = findDeadlock(asBlocked(recording.snapshot.processes));
  if (!deadlock) throw new Error('The generated job is not deadlocked.');
  await recording.keepDeadlocks([deadlock]);
}
