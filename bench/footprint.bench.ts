import { type Benchmark, compile, type Figure, interleave, median } from './measure';
import { MPIS, recorded, runAfresh } from './overhead';

const ROUNDS = 9;
const MAX_ADDED_SECONDS = 0.5;
const MAX_ADDED_MEBIBYTES = 16;
const BUSY_SECONDS = { short: 2, long: 20, full: 1 };

/** What RankScope adds to a job that does nothing, and to the memory of a rank that does little but communicate. */
export const measure: Benchmark = async (scratch) => {
  const figures: Figure[] = [];
  for (const { name, title, launcher } of MPIS) {
    const job = [...launcher, await compile(`mpicc.${name}`, 'footprint', scratch)];
    figures.push(await startAndEnd(title, job, scratch), await memory(title, job, scratch));
  }
  return figures;
};

async function startAndEnd(title: string, job: readonly string[], scratch: string): Promise<Figure> {
  const idle = [...job, '0'];
  const rounds = await interleave(ROUNDS, {
    bare: () => runAfresh(idle, scratch),
    sampled: () => runAfresh(recorded('sampled', idle), scratch),
    full: () => runAfresh(recorded('full', idle), scratch),
  });
  const added = (variant: 'sampled' | 'full'): number =>
    median(rounds.map((round) => round[variant].seconds - round.bare.seconds));
  return {
    what: `${title} start-up and shut-down`,
    value: `${added('sampled').toFixed(2)} s added; full capture ${added('full').toFixed(2)}`,
    target: { text: `${MAX_ADDED_SECONDS} s`, met: added('sampled') < MAX_ADDED_SECONDS },
  };
}

async function memory(title: string, job: readonly string[], scratch: string): Promise<Figure> {
  const peak = async (command: readonly string[]): Promise<number> => {
    const { output } = await runAfresh(command, scratch);
    return (
      Math.max(...[...output.matchAll(/^peak (\d+)$/gm)].map(([, kibibytes]) => Number(kibibytes))) / 1024
    );
  };
  const bare = await peak([...job, `${BUSY_SECONDS.short}`]);
  const added = async (capture: 'sampled' | 'full', seconds: number): Promise<number> =>
    (await peak(recorded(capture, [...job, `${seconds}`]))) - bare;
  const short = await added('sampled', BUSY_SECONDS.short);
  const long = await added('sampled', BUSY_SECONDS.long);
  const full = await added('full', BUSY_SECONDS.full);
  return {
    what: `${title} peak memory of a rank`,
    value:
      `${short.toFixed(1)} MiB added in ${BUSY_SECONDS.short} s, ${long.toFixed(1)} in ${BUSY_SECONDS.long} s; ` +
      `full capture ${full.toFixed(1)}`,
    target: { text: `${MAX_ADDED_MEBIBYTES} MiB`, met: Math.max(short, long) <= MAX_ADDED_MEBIBYTES },
  };
}
