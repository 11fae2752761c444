import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { type Benchmark, type Figure, interleave, median } from './measure';
import { OPEN_MPI, recorded, runAfresh } from './overhead';

const ROUNDS = 5;
const MAX_TIMES_BARE = 1.03;
const MELT = '/usr/share/lammps/examples/melt/in.melt';
const MELT_STEPS = 24_000;
const HPCC_MEBIBYTES_PER_RANK = 64;

const APPLICATIONS = [
  {
    title: 'LAMMPS',
    command: ['lmp', '-log', 'none', '-screen', 'none', '-in', 'in.melt'],
    prepare: async (folder: string): Promise<void> => {
      const input = (await readFile(MELT, 'utf8')).replace(/^run\s+\d+/m, `run ${MELT_STEPS}`);
      await writeFile(path.join(folder, 'in.melt'), input);
    },
  },
  {
    title: 'HPCC',
    command: ['hpcc'],
    prepare: (folder: string) =>
      writeFile(path.join(folder, 'hpccmemf.txt'), `Process=${HPCC_MEBIBYTES_PER_RANK}\n`),
  },
];

/** The wall time of whole jobs, from the start of the command to its exit. */
export const measure: Benchmark = async (scratch) => {
  const figures: Figure[] = [];
  for (const { title, command, prepare } of APPLICATIONS) {
    const job = [...OPEN_MPI.launcher, ...command];
    const seconds = async (line: readonly string[]): Promise<number> =>
      (await runAfresh(line, scratch, prepare)).seconds;
    const rounds = await interleave(ROUNDS, {
      bare: () => seconds(job),
      sampled: () => seconds(recorded('sampled', job)),
    });
    const bare = median(rounds.map((round) => round.bare));
    const ratios = rounds.map((round) => round.sampled / round.bare);
    const full = (await seconds(recorded('full', job))) / bare;
    figures.push({
      what: title,
      value:
        `bare ${bare.toFixed(1)} s; ${median(ratios).toFixed(3)} × bare ` +
        `(${Math.min(...ratios).toFixed(3)} to ${Math.max(...ratios).toFixed(3)}); full capture ${full.toFixed(2)}`,
      target: { text: `${MAX_TIMES_BARE} × bare`, met: median(ratios) <= MAX_TIMES_BARE },
    });
  }
  return figures;
};
