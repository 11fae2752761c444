// The time from starting a job until all its ranks stand at a breakpoint after MPI_Init, the time to step them
// all by a line, and the debugger's memory: one gdb for all ranks, one for each, and plain gdb attached to each.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import { formatBytes } from '../extension/core/wording';
import { DapClient } from '../test/support/dap-client';
import { type Benchmark, CLI, type Figure, interleave, median, run } from './measure';

const SOURCE = path.join(__dirname, 'programs', 'stepping.c');
const ROUNDS_BY_RANKS = new Map([
  [4, 1],
  [16, 2],
  [64, 1],
]);
const STEPS = 5;
const PLAIN = 'plain gdb on each rank';
const TIME_LIMIT_MILLISECONDS = 120_000;
const LAUNCHER = 'mpirun.openmpi';
const LAUNCH = ['--oversubscribe', '--allow-run-as-root', '-n'];

interface Trial {
  readonly program: string;
  readonly line: number;
  readonly ranks: number;
  readonly scratch: string;
}

interface Result {
  readonly firstStop: number;
  readonly step: number;
  readonly bytes: number;
}

async function until(condition: () => boolean | Promise<boolean>, milliseconds = 2): Promise<void> {
  const deadline = performance.now() + TIME_LIMIT_MILLISECONDS;
  while (!(await condition())) {
    if (performance.now() > deadline) throw new Error('The ranks did not stop.');
    await delay(milliseconds);
  }
}

/** The proportional set size, which counts a page that processes share once. */
async function memoryOf(pids: readonly (number | undefined)[]): Promise<number> {
  const texts = await Promise.all(pids.map((pid) => readFile(`/proc/${pid ?? 0}/smaps_rollup`, 'utf8')));
  return texts.reduce((sum, text) => sum + 1024 * Number(/^Pss:\s*(\d+)/m.exec(text)?.[1]), 0);
}

/** Waits for every rank's first stop, and then times the steps. */
async function timeStops(
  began: number,
  ranks: number,
  stops: () => number,
  step: () => unknown,
): Promise<Omit<Result, 'bytes'>> {
  await until(() => stops() === ranks, 10);
  const firstStop = (performance.now() - began) / 1000;
  const seconds: number[] = [];
  for (let count = 2; count <= STEPS + 1; count++) {
    const stepped = performance.now();
    step();
    await until(() => stops() === ranks * count);
    seconds.push((performance.now() - stepped) / 1000);
  }
  return { firstStop, step: median(seconds) };
}

/** The adapter's own memory counts too. */
async function withAdapter({ program, line, ranks, scratch }: Trial, ranksPerGdb: number): Promise<Result> {
  const began = performance.now();
  const client = new DapClient([...CLI, 'dap'], {
    cwd: scratch,
    env: { ...process.env, XDG_STATE_HOME: scratch },
  });
  let stops = 0;
  client.on('event', ({ event }) => (stops += event === 'stopped' ? 1 : 0));
  try {
    await client.request('initialize');
    await client.request('launch', { command: [LAUNCHER, ...LAUNCH, ranks, program], ranksPerGdb });
    await client.request('setBreakpoints', { source: { path: SOURCE }, breakpoints: [{ line }] });
    await client.request('configurationDone');
    const step = (): unknown => client.request('next', { threadId: 1 });
    const times = await timeStops(began, ranks, () => stops, step);
    const { pid = 0 } = client.adapter;
    const gdbs = (await run(['pgrep', '-x', '-P', `${pid}`, 'gdb'], scratch)).trim().split('\n').map(Number);
    return { ...times, bytes: await memoryOf([pid, ...gdbs]) };
  } finally {
    client.adapter.stdin.end();
    await client.closed;
  }
}

/** Without RankScope, and with no editor's adapter in front of each gdb. */
async function withPlainGdb({ program, line, ranks, scratch }: Trial): Promise<Result> {
  const folder = await mkdtemp(path.join(scratch, 'pids-'));
  const began = performance.now();
  const job = spawn(LAUNCHER, [...LAUNCH, `${ranks}`, program, folder], { cwd: scratch, stdio: 'ignore' });
  const gdbs: ChildProcessWithoutNullStreams[] = [];
  const exits = [once(job, 'exit')];
  let stops = 0;
  try {
    await until(async () => (await readdir(folder)).length === ranks, 20);
    for (const pid of await readdir(folder)) {
      const gdb = spawn('gdb', [
        '--quiet',
        '--interpreter=mi3',
        '-iex',
        'set debuginfod enabled off',
        '-p',
        pid,
      ]);
      createInterface(gdb.stdout).on(
        'line',
        (text) => (stops += text.startsWith('*stopped,reason=') ? 1 : 0),
      );
      gdb.stdin.write(
        `-break-insert stepping.c:${line}\n-gdb-set var 'stepping.c'::held = 0\n-exec-continue\n`,
      );
      gdbs.push(gdb);
      exits.push(once(gdb, 'exit'));
    }
    const step = (): unknown => gdbs.map(({ stdin }) => stdin.write('-exec-next\n'));
    const times = await timeStops(began, ranks, () => stops, step);
    return { ...times, bytes: await memoryOf(gdbs.map(({ pid }) => pid)) };
  } finally {
    job.kill();
    for (const gdb of gdbs) gdb.kill('SIGKILL');
    await Promise.all(exits);
  }
}

export async function measureAt(ranks: number, rounds: number, scratch: string): Promise<Figure[]> {
  const program = path.join(scratch, 'stepping');
  await run(['mpicc.openmpi', '-g', SOURCE, '-o', program], scratch);
  const line =
    (await readFile(SOURCE, 'utf8')).split('\n').findIndex((text) => text.includes('// BREAK')) + 1;
  const trial = { program, line, ranks, scratch };
  const designs: Record<string, () => Promise<Result>> = {
    ...(ranks > 16 && { 'a gdb for every 16 ranks': () => withAdapter(trial, 16) }),
    'one gdb': () => withAdapter(trial, ranks),
    'a gdb for each rank': () => withAdapter(trial, 1),
    [PLAIN]: () => withPlainGdb(trial),
  };
  const results = await interleave(rounds, designs);
  return Object.keys(designs).flatMap((design) => {
    const figure = (what: string, key: keyof Result, format: (value: number) => string): Figure => {
      const of = (name: string, round: number): number => results[round]?.[name]?.[key] ?? NaN;
      const value = median(results.map((_, round) => of(design, round)));
      const ratio = median(results.map((_, round) => of(design, round) / of(PLAIN, round)));
      const target =
        key === 'step'
          ? { text: 'under 0.5 s', met: value < 0.5 }
          : { text: 'half of plain gdb', met: ratio <= 0.5 };
      return {
        what: `${ranks} ranks, ${design}: ${what}`,
        value: `${format(value)}${design === PLAIN ? '' : `, ${ratio.toFixed(2)} of plain gdb`}`,
        target: design === 'one gdb' && ranks === 16 ? target : undefined,
      };
    };
    return [
      figure('first breakpoint', 'firstStop', (seconds) => `${seconds.toFixed(1)} s`),
      figure('step', 'step', (seconds) => `${(seconds * 1000).toFixed(0)} ms`),
      figure('memory', 'bytes', formatBytes),
    ];
  });
}

export const measure: Benchmark = async (scratch) => {
  const figures: Figure[] = [];
  for (const [ranks, rounds] of ROUNDS_BY_RANKS) figures.push(...(await measureAt(ranks, rounds, scratch)));
  return figures;
};
