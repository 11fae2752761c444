import { type Benchmark, compile, type Figure, interleave, median } from './measure';
import { MPIS, recorded, runAfresh } from './overhead';

const ROUNDS = 9;
/** Fewer, since the checks after each take many seconds. */
const FULL_ROUNDS = 3;
const WORKS = [
  { work: 'ping-pong', hasTarget: true },
  { work: 'allreduce', hasTarget: true },
  { work: 'ping-pong, changing tag', hasTarget: true },
  { work: 'ping-pong, through 10 frames', hasTarget: true },
  { work: 'one-sided ping-pong', hasTarget: false },
];
const THROUGH_TEN_FRAMES = 3;
const MOST_FOR_TEN_FRAMES = 30;
const SHARE_OF_EZTRACE = 0.15;

/** Nanoseconds a call, for each work. `steady` is what the median batch adds, which leaves out the first calls. */
type Timings = { readonly direct: number; readonly added: number; readonly steady: number }[];

/** The time that each tool adds to an 8-byte message and allreduce. */
export const measure: Benchmark = async (scratch) => {
  const figures: Figure[] = [];
  for (const { name, title, library, launcher } of MPIS) {
    const program = [await compile(`mpicc.${name}`, 'latency', scratch), library];
    const job = [...launcher, ...program];
    const traced = [...launcher, 'eztrace', '-t', name, ...program];
    const rounds = await interleave(ROUNDS, {
      bare: () => time(job, scratch),
      sampled: () => time(recorded('sampled', job), scratch),
      eztrace: () => time(traced, scratch),
    });
    const fullRounds = await interleave(FULL_ROUNDS, {
      full: () => time(recorded('full', job), scratch),
      eztrace: () => time(traced, scratch),
    });
    WORKS.forEach(({ work, hasTarget }, index) => {
      const of = (variant: keyof (typeof rounds)[number], field: keyof Timings[number]): number =>
        median(rounds.map((round) => round[variant][index]?.[field] ?? NaN));
      const added = (variant: 'sampled' | 'eztrace'): number => of(variant, 'added') - of('bare', 'added');
      const share = added('sampled') / added('eztrace');
      figures.push({
        what: `${title} ${work}`,
        value:
          `bare ${of('bare', 'direct').toFixed(0)} ns; added: RankScope ${added('sampled').toFixed(0)} (steady ${of('sampled', 'steady').toFixed(0)}), ` +
          `EZTrace ${added('eztrace').toFixed(0)}; ratio ${share.toFixed(2)}`,
        ...(hasTarget && {
          target: { text: `${SHARE_OF_EZTRACE} of EZTrace`, met: share <= SHARE_OF_EZTRACE },
        }),
      });
      const beside = (variant: 'full' | 'eztrace'): number =>
        median(fullRounds.map((round) => round[variant][index]?.added ?? NaN));
      const fullShare = beside('full') / beside('eztrace');
      figures.push({
        what: `${title} ${work}, full capture`,
        value: `added: RankScope ${beside('full').toFixed(0)}, EZTrace ${beside('eztrace').toFixed(0)}; ratio ${fullShare.toFixed(2)}`,
        ...(hasTarget && { target: { text: 'as much as EZTrace', met: fullShare <= 1 } }),
      });
    });
    const forFrames = median(
      rounds.map(({ sampled }) => (sampled[THROUGH_TEN_FRAMES]?.added ?? NaN) - (sampled[0]?.added ?? NaN)),
    );
    figures.push({
      what: `${title} 10 frames`,
      value: `${forFrames.toFixed(0)} ns more than the plain ping-pong`,
      target: { text: `${MOST_FOR_TEN_FRAMES} ns`, met: forFrames <= MOST_FOR_TEN_FRAMES },
    });
  }
  return figures;
};

async function time(command: readonly string[], scratch: string): Promise<Timings> {
  const { output } = await runAfresh(command, scratch);
  return [...output.matchAll(/^latency (\S+) (\S+) (\S+)$/gm)].map(([, direct, usual, steady]) => ({
    direct: Number(direct),
    added: Number(usual) - Number(direct),
    steady: Number(steady),
  }));
}
