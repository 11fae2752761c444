import path from 'node:path';
import { formatBytes } from '../extension/model/wording';
import { type Benchmark, CLI, compile, type Figure, run } from './measure';

const SIZES = [8 << 10, 1 << 20];

/** What screening every input and result for NaN costs a long allreduce, with default capture. */
export const measure: Benchmark = async (scratch) => {
  const program = await compile('mpicc.openmpi', 'long_allreduce', scratch);
  const figures: Figure[] = [];
  for (const bytes of SIZES) {
    const job = ['mpirun.openmpi', '--bind-to', 'core', '-n', '2', program, 'libmpi.so.40', `${bytes}`];
    const output = await run([...CLI, 'run', '--out', path.join(scratch, `${bytes}`), '--', ...job], scratch);
    const [, direct, screened] = /^seconds (\S+) (\S+)$/m.exec(output) ?? [];
    figures.push({
      what: `Open MPI allreduce of ${formatBytes(bytes)}`,
      value: `${(Number(screened) / Number(direct)).toFixed(2)} times the bare call`,
    });
  }
  return figures;
};
