// How the cost of a job grows with the size of its program, and that of a recording with its launches.
import { readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { type Benchmark, CLI, type Figure, interleave, median, run } from './measure';

const ROUNDS = 2;
const FACTOR = 10;
/** Linear growth, with room for a logarithm. */
const MAX_GROWTH = 13;
const MAX_MEMORY_GROWTH = 1.5;
const BUDGET_MIB = 64;
const LAUNCH = ['mpirun.mpich', '-n', '1'];
const SUM = (from: string, to: string): string =>
  `MPI_Allreduce(${from}, ${to}, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);`;

interface Shape {
  readonly large: number;
  /** Before `main`, and within it. */
  readonly part: (index: number) => readonly [string, string];
}

const SHAPES: Record<string, Shape> = {
  'blocks with their own variables': {
    large: 1000,
    part: () => [
      '',
      `{ int *in = calloc(2, 4), *out = calloc(2, 4); ${SUM('in', 'out')} free(in); free(out); }`,
    ],
  },
  'pairs of variables of one function': {
    large: 2000,
    part: (n) => ['', `int in${n}[2] = {0}, out${n}[2]; ${SUM(`in${n}`, `out${n}`)}`],
  },
  'functions with a call site each': {
    large: 10_000,
    part: (n) => [`void f${n}(void) { int in[2] = {0}, out[2]; ${SUM('in', 'out')} }`, `f${n}();`],
  },
};

interface Cost {
  readonly seconds: number;
  readonly mebibytes: number;
}

export const measure: Benchmark = async (scratch) => {
  const figures: Figure[] = [];
  for (const [name, shape] of Object.entries(SHAPES)) figures.push(...(await growth(name, shape, scratch)));
  return [...figures, ...(await launches(scratch))];
};

async function growth(name: string, { large, part }: Shape, scratch: string): Promise<Figure[]> {
  const variant = async (count: number): Promise<() => Promise<Record<'rank' | 'host', Cost>>> => {
    const parts = Array.from({ length: count }, (_, index) => part(index));
    const lines = (side: 0 | 1): string => parts.map((each) => each[side]).join('\n');
    const program = path.join(scratch, `program-${count}`);
    await writeFile(
      `${program}.c`,
      `#include <mpi.h>\n#include <stdlib.h>\n${lines(0)}\nint main(void) {\nMPI_Init(0, 0);\n${lines(1)}\nreturn MPI_Finalize();\n}\n`,
    );
    await run(['mpicc.mpich', '-g', `${program}.c`, '-o', program], scratch);
    return () => costOf([...LAUNCH, program], [], scratch);
  };
  const rounds = await interleave(ROUNDS, {
    small: await variant(large / FACTOR),
    large: await variant(large),
  });
  return (['rank', 'host'] as const).map((who) => {
    const ratio = median(rounds.map((round) => round.large[who].seconds / round.small[who].seconds));
    const of = (field: keyof Cost): number => median(rounds.map((round) => round.large[who][field]));
    return {
      what: `${large} ${name}: processor time of the ${who === 'rank' ? 'rank' : 'analysis'}`,
      value: `${of('seconds').toFixed(2)} s in ${of('mebibytes').toFixed(0)} MiB; ${ratio.toFixed(1)} times that of a tenth as many`,
      target: { text: `${MAX_GROWTH} times`, met: ratio <= MAX_GROWTH },
    };
  });
}

async function launches(scratch: string): Promise<Figure[]> {
  const source = path.join(__dirname, '..', 'test', 'programs', 'probe', 'type_per_step.c');
  await run(['mpicc.mpich', '-g', source, '-o', 'steps'], scratch);
  const script = (count: number): ReturnType<typeof costOf> =>
    costOf(
      ['sh', '-c', `for i in $(seq ${count}); do ${LAUNCH.join(' ')} ./steps 500 1000; done`],
      ['--budget', `${BUDGET_MIB}`],
      scratch,
    );
  const few = await script(3);
  const ratio = (await script(3 * FACTOR)).host.mebibytes / few.host.mebibytes;
  const directory = path.join(scratch, 'recording');
  let mebibytes = 0;
  for (const file of await readdir(directory, { recursive: true })) {
    mebibytes += (await stat(path.join(directory, file))).blocks / 2048;
  }
  const what = `${3 * FACTOR} launches that make a datatype at each step`;
  return [
    {
      what: `${what}: disk space`,
      value: `${mebibytes.toFixed(0)} MiB`,
      target: { text: `the budget, ${BUDGET_MIB} MiB`, met: mebibytes <= BUDGET_MIB },
    },
    {
      what: `${what}: the host's memory`,
      value: `${ratio.toFixed(2)} times that of 3 launches`,
      target: { text: `${MAX_MEMORY_GROWTH} times`, met: ratio <= MAX_MEMORY_GROWTH },
    },
  ];
}

/** Of the job, and of `rankscope run` without it. The memory is the largest of any one process. */
async function costOf(
  job: readonly string[],
  flags: readonly string[],
  scratch: string,
): Promise<Record<'rank' | 'host', Cost>> {
  const timed = (file: string): string[] => ['/usr/bin/time', '-o', file, '-f', '%U %S %M'];
  await rm(path.join(scratch, 'recording'), { recursive: true, force: true });
  await run(
    [...timed('all'), ...CLI, 'run', '--out', 'recording', ...flags, '--', ...timed('job'), ...job],
    scratch,
  );
  const read = async (file: string): Promise<Cost> => {
    const [user = NaN, system = NaN, kibibytes = NaN] = (await readFile(path.join(scratch, file), 'utf8'))
      .split(' ')
      .map(Number);
    return { seconds: user + system, mebibytes: kibibytes / 1024 };
  };
  const [rank, all] = [await read('job'), await read('all')];
  return { rank, host: { ...all, seconds: all.seconds - rank.seconds } };
}
