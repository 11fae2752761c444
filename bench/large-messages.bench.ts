import { formatBytes } from '../extension/core/wording';
import { type Benchmark, compile, type Figure, median } from './measure';
import { MPIS, recorded, runAfresh } from './overhead';

const ROUNDS = 3;
// A batch is 16 MiB. Full capture writes all of them to the disk, so it gets few.
const FULL_BATCHES = 20;
const WORKS = [
  // About 20 s, like the applications. A site's first 8 MiB are kept, which is a cost that comes once.
  { work: 'ping-pong', bytes: 1 << 20, batches: 3000, target: 1.03 },
  // Every result of a reduction is searched for NaN, sampled or not.
  { work: 'allreduce', bytes: 1 << 20, batches: 200, target: 1.05 },
];

/** How much longer a large message takes through the probe than around it, in the same process. */
export const measure: Benchmark = async (scratch) => {
  const figures: Figure[] = [];
  for (const { name, title, library, launcher } of MPIS) {
    const program = await compile(`mpicc.${name}`, 'large_messages', scratch);
    for (const { work, bytes, batches, target } of WORKS) {
      const timesBare = async (capture: 'sampled' | 'full'): Promise<number> => {
        const job = [
          ...launcher,
          program,
          library,
          work,
          `${bytes}`,
          `${capture === 'full' ? FULL_BATCHES : batches}`,
        ];
        const { output } = await runAfresh(recorded(capture, job), scratch);
        const [, direct, observed] = /^seconds (\S+) (\S+)$/m.exec(output) ?? [];
        return Number(observed) / Number(direct);
      };
      const ratios: number[] = [];
      for (let round = 0; round < ROUNDS; round++) ratios.push(await timesBare('sampled'));
      const ratio = median(ratios);
      figures.push({
        what: `${title} ${work} of ${formatBytes(bytes)}`,
        value: `${ratio.toFixed(3)} × bare; full capture ${(await timesBare('full')).toFixed(1)}`,
        target: { text: `${target} × bare`, met: ratio <= target },
      });
    }
  }
  return figures;
};
