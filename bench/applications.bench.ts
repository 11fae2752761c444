import { formatBytes } from '../extension/core/wording';
import { applications } from './applications';
import { type Benchmark, type Figure, interleave, median, medianInterval } from './measure';
import { OPEN_MPI, type Outcome, recorded, runAfresh } from './overhead';

/** The fewest that give a 95% interval. A difference of 1% takes many more. */
const ROUNDS = Number(process.env.RANKSCOPE_ROUNDS ?? 6);

/** The wall time of whole jobs, from the start of the command to its exit. A second bare run shows the noise. */
export const measure: Benchmark = async (scratch) => {
  const figures: Figure[] = [];
  for (const { title, command, target, prepare } of await applications(scratch)) {
    const job = [...OPEN_MPI.launcher, ...command];
    const runOf = (line: readonly string[]) => (): Promise<Outcome> => runAfresh(line, scratch, prepare);
    const rounds = await interleave(ROUNDS, {
      bare: runOf(job),
      sampled: runOf(recorded('sampled', job)),
      control: runOf(job),
    });
    const ratiosOf = (variant: 'sampled' | 'control'): number[] =>
      rounds.map((round) => round[variant].seconds / round.bare.seconds);
    const size = median(rounds.map(({ sampled, bare }) => sampled.bytes - bare.bytes));
    figures.push({
      what: title,
      value:
        `bare ${median(rounds.map(({ bare }) => bare.seconds)).toFixed(1)} s; × bare ${describe(ratiosOf('sampled'))}; ` +
        `control ${describe(ratiosOf('control'))}; recording ${formatBytes(size)}`,
      target: { text: `${target} × bare`, met: median(ratiosOf('sampled')) <= target },
    });
  }
  return figures;
};

function describe(ratios: readonly number[]): string {
  const [low, high] = medianInterval(ratios);
  return `${median(ratios).toFixed(3)} (${low.toFixed(3)} to ${high.toFixed(3)})`;
}
