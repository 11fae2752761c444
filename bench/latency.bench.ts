import { mkdtemp, rm } from 'node:fs/promises';
import path from 'node:path';
import { type Benchmark, CLI, compile, type Figure, interleave, median, run } from './measure';

const ROUNDS = 9;
const WORKS = ['ping-pong', 'allreduce'];
const SHARE_OF_EZTRACE = 1 / 3;
const MPIS = [
  { name: 'openmpi', title: 'Open MPI', library: 'libmpi.so.40', binding: ['--bind-to', 'core'] },
  { name: 'mpich', title: 'MPICH', library: 'libmpich.so.12', binding: ['-bind-to', 'core'] },
];

/** Nanoseconds a call, for each work. */
type Timings = { readonly direct: number; readonly added: number }[];

/** The time that each tool adds to an 8-byte message and allreduce. `rankscope run` reads while the job runs. */
export const measure: Benchmark = async (scratch) => {
  const figures: Figure[] = [];
  for (const { name, title, library, binding } of MPIS) {
    const program = [await compile(`mpicc.${name}`, 'latency', scratch), library];
    const launcher = [`mpirun.${name}`, ...binding, '-n', '2'];
    const recorded = (capture: string): string[] => [
      ...[...CLI, 'run', '--out', 'recording', '--capture', capture, '--'],
      ...[...launcher, ...program],
    ];
    const rounds = await interleave(ROUNDS, {
      bare: () => time([...launcher, ...program], scratch),
      sampled: () => time(recorded('sampled'), scratch),
      eztrace: () => time([...launcher, 'eztrace', '-t', name, ...program], scratch),
      full: () => time(recorded('full'), scratch),
    });
    WORKS.forEach((work, index) => {
      const of = (variant: keyof (typeof rounds)[number], field: 'direct' | 'added'): number =>
        median(rounds.map((round) => round[variant][index]?.[field] ?? NaN));
      const added = (variant: 'sampled' | 'eztrace' | 'full'): number =>
        of(variant, 'added') - of('bare', 'added');
      const share = added('sampled') / added('eztrace');
      figures.push({
        what: `${title} ${work}`,
        value:
          `bare ${of('bare', 'direct').toFixed(0)} ns; added: RankScope ${added('sampled').toFixed(0)}, ` +
          `EZTrace ${added('eztrace').toFixed(0)}, full capture ${added('full').toFixed(0)}; ratio ${share.toFixed(2)}`,
        target: { text: 'a third of EZTrace', met: share <= SHARE_OF_EZTRACE },
      });
    });
  }
  return figures;
};

async function time(command: readonly string[], scratch: string): Promise<Timings> {
  const folder = await mkdtemp(path.join(scratch, 'run-'));
  const output = await run(command, folder);
  await rm(folder, { recursive: true });
  return [...output.matchAll(/^latency (\S+) (\S+)$/gm)].map(([, direct, usual]) => ({
    direct: Number(direct),
    added: Number(usual) - Number(direct),
  }));
}
