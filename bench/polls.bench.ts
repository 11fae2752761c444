import { type Benchmark, compile, type Figure, median } from './measure';
import { MPIS, recorded, runAfresh } from './overhead';

const ROUNDS = 5;
const WORKS = [
  { work: 'MPI_Testany of 8 requests that finds nothing', target: 1.25 },
  { work: 'MPI_Iprobe that finds nothing', target: 1.25 },
  { work: 'MPI_Waitany over 3,000 requests', target: 1.2 },
];

/** How much longer a poll takes through the probe than around it, in the same process. */
export const measure: Benchmark = async (scratch) => {
  const figures: Figure[] = [];
  for (const { name, title, library, launcher } of MPIS) {
    const job = recorded('sampled', [...launcher, await compile(`mpicc.${name}`, 'polls', scratch), library]);
    const rounds: RegExpMatchArray[][] = [];
    for (let round = 0; round < ROUNDS; round++)
      rounds.push([...(await runAfresh(job, scratch)).output.matchAll(/^latency (\S+) (\S+)$/gm)]);
    WORKS.forEach(({ work, target }, index) => {
      const bare = median(rounds.map((lines) => Number(lines[index]?.[1])));
      const ratio = median(rounds.map((lines) => Number(lines[index]?.[2]) / Number(lines[index]?.[1])));
      figures.push({
        what: `${title} ${work}`,
        value: `bare ${bare.toFixed(0)} ns; ${ratio.toFixed(2)} × bare`,
        target: { text: `${target} × bare`, met: ratio <= target },
      });
    });
  }
  return figures;
};
