import path from 'node:path';
import { type Benchmark, compile, interleave, median } from './measure';
import { OPEN_MPI, recorded, runAfresh } from './overhead';

const ROUNDS = 7;
const WORKS = [
  { work: 'NumPy array', hasTarget: true },
  { work: 'NumPy array, under 10 Python functions', hasTarget: false },
  // Python's own allocator maps its memory, as malloc does for a large array.
  { work: 'bytearray', hasTarget: false },
];
const MAX_SHARE = 0.1;
/** Debian's, whose mpi4py is built for Open MPI. */
const PYTHON = '/usr/bin/python3';

/** Nanoseconds a message, for each work. */
type Timings = { readonly direct: number; readonly added: number }[];

/** What RankScope adds to an 8-byte `Send` and `Recv` of mpi4py. */
export const measure: Benchmark = async (scratch) => {
  const bypass = await compile('mpicc.openmpi', 'bypass', scratch, ['-shared', '-fPIC']);
  const script = path.join(__dirname, 'programs', 'ping_pong.py');
  const job = [...OPEN_MPI.launcher, PYTHON, script, bypass, OPEN_MPI.library];
  const rounds = await interleave(ROUNDS, {
    bare: () => time(job, scratch),
    sampled: () => time(recorded('sampled', job), scratch),
  });
  return WORKS.map(({ work, hasTarget }, index) => {
    const of = (variant: 'bare' | 'sampled', field: 'direct' | 'added'): number =>
      median(rounds.map((round) => round[variant][index]?.[field] ?? NaN));
    const added = of('sampled', 'added') - of('bare', 'added');
    const share = added / of('bare', 'direct');
    return {
      what: `mpi4py ping-pong, ${work}`,
      value: `bare ${of('bare', 'direct').toFixed(0)} ns; added ${added.toFixed(0)} ns, ${(100 * share).toFixed(1)}%`,
      ...(hasTarget && { target: { text: `${100 * MAX_SHARE}%`, met: share <= MAX_SHARE } }),
    };
  });
};

async function time(command: readonly string[], scratch: string): Promise<Timings> {
  const { output } = await runAfresh(command, scratch);
  return [...output.matchAll(/^latency (\S+) (\S+)$/gm)].map(([, direct, usual]) => ({
    direct: Number(direct),
    added: Number(usual) - Number(direct),
  }));
}
