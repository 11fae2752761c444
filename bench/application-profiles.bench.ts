import path from 'node:path';
import { applications } from './applications';
import { type Benchmark, type Figure, run } from './measure';
import { OPEN_MPI, recorded, runAfresh } from './overhead';

const SAMPLES_PER_SECOND = 2000;

/**
 * Whose the processor time of a recorded job is, by perf. These shares vary far less than wall time. The kernel's
 * share in the ranks is the job's own too, so it is an upper bound of what writing the recording costs.
 */
export const measure: Benchmark = async (scratch) => {
  const figures: Figure[] = [];
  const profile = path.join(scratch, 'perf.data');
  for (const { title, command, prepare } of await applications(scratch)) {
    const job = recorded('sampled', [...OPEN_MPI.launcher, ...command]);
    await runAfresh(
      ['perf', 'record', '-F', `${SAMPLES_PER_SECOND}`, '-o', profile, ...job],
      scratch,
      prepare,
    );
    const samples = (await run(['perf', 'script', '-i', profile, '-F', 'pid,ip,dso'], scratch))
      .trimEnd()
      .split('\n')
      .map((line) => ({ pid: Number.parseInt(line), module: path.basename(line, ')') }));
    const pidsWith = (module: string): Set<number> =>
      new Set(samples.filter((sample) => sample.module === module).map(({ pid }) => pid));
    const commands = pidsWith(path.basename(process.execPath));
    const ranks = pidsWith('librankscope-openmpi.so');
    const share = (counts: (sample: (typeof samples)[number]) => boolean): string =>
      `${((100 * samples.filter(counts).length) / samples.length).toFixed(2)}%`;
    figures.push({
      what: title,
      value:
        `${(samples.length / SAMPLES_PER_SECOND).toFixed(1)} s; ` +
        `probe ${share(({ module }) => module.startsWith('librankscope'))}; ` +
        `command ${share(({ pid }) => commands.has(pid))}; ` +
        `kernel in the ranks ${share(({ pid, module }) => ranks.has(pid) && module.includes('[kernel'))}`,
    });
  }
  return figures;
};
