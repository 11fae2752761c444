import path from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { CaptureCache } from '../extension/features/buffers/capture-cache';
import { TableReader } from '../extension/features/buffers/io/table-reader';
import { showSite } from '../extension/features/buffers/show';
import type { RowOrder, TableRef } from '../extension/features/buffers/shown';
import { openRecording } from '../extension/recording/recording';
import { CLI, compile, interleave, median, run, type Benchmark, type Figure } from './measure';

const MIB = 1 << 20;
const LARGE_MIB = 256;
const SMALL_MIB = LARGE_MIB / 10;
const ROUNDS = 5;
const PAGE = { format: 'exact', first: 0, count: 100 } as const;

interface Timings {
  readonly firstPage: number;
  readonly statistics: number;
  readonly filter: number;
  readonly sort: number;
}

export const measure: Benchmark = async (scratch) => {
  const program = await compile('mpicc.openmpi', 'big_buffer', scratch);
  const record = async (mebibytes: number): Promise<string> => {
    const directory = path.join(scratch, `${mebibytes}`);
    const job = ['mpirun.openmpi', '-n', '1', program, `${mebibytes}`];
    await run([...CLI, 'run', '--out', directory, '--capture', 'full', '--', ...job], scratch);
    return directory;
  };
  const [small, large] = [await record(SMALL_MIB), await record(LARGE_MIB)];

  // Before anything else has grown the process, so that the growth is all its own.
  const delays = monitorEventLoopDelay();
  delays.enable();
  const browsing = await addedMemory(async () => {
    const { reader, ref } = await firstPageOf(large, LARGE_MIB);
    await reader.statistics(ref);
  });
  const sorting = await addedMemory(() => timeAll(large, LARGE_MIB));
  delays.disable();

  const rounds = await interleave(ROUNDS, {
    small: () => timeAll(small, SMALL_MIB),
    large: () => timeAll(large, LARGE_MIB),
  });
  const time = (step: keyof Timings): number => median(rounds.map((round) => round.large[step]));
  const growth = (step: keyof Timings, what: string): Figure => {
    const ratio = median(rounds.map((round) => round.large[step] / round.small[step]));
    return {
      what: `${what}, ten times the data`,
      value: `${ratio.toFixed(1)} ×`,
      target: { text: 'at most 10 ×', met: ratio <= 10 },
    };
  };
  const memory = (what: string, bytes: number): Figure => ({
    what: `${what}: added memory, heap and native`,
    value: `${(bytes / MIB).toFixed(0)} MiB`,
    target: { text: 'under 200 MiB', met: bytes < 200 * MIB },
  });
  const rate = (LARGE_MIB * MIB) / time('statistics') / 1e6;
  return [
    {
      what: `open a recording and show the first page of ${LARGE_MIB} MiB`,
      value: `${time('firstPage').toFixed(0)} ms`,
      target: { text: 'under 200 ms', met: time('firstPage') < 200 },
    },
    {
      what: 'statistics of all five fields',
      value: `${rate.toFixed(2)} GB/s`,
      target: { text: 'at least 1 GB/s', met: rate >= 1 },
    },
    { what: 'filter 8.4 million structs', value: `${time('filter').toFixed(0)} ms` },
    { what: 'sort them', value: `${time('sort').toFixed(0)} ms` },
    memory('page and statistics', browsing),
    memory('filter and sort', sorting),
    { what: "longest stall of the host's thread", value: `${(delays.max / 1e6).toFixed(0)} ms` },
    growth('firstPage', 'first page'),
    growth('statistics', 'statistics'),
    growth('filter', 'filter'),
    growth('sort', 'sort'),
  ];
};

async function firstPageOf(
  directory: string,
  mebibytes: number,
): Promise<{ reader: TableReader; ref: TableRef }> {
  const cache = new CaptureCache(await openRecording(directory));
  const buffer = (await showSite(cache, {}, () => null))?.buffer;
  if (!buffer || buffer.cut) throw new Error(`The buffer of ${mebibytes} MiB was not kept whole.`);
  const reader = new TableReader(cache);
  await reader.page({ ...PAGE, ref: buffer.ref, order: { filter: '', sort: null } });
  return { reader, ref: buffer.ref };
}

async function timeAll(directory: string, mebibytes: number): Promise<Timings> {
  let last = performance.now();
  const lap = (): number => -last + (last = performance.now());
  const { reader, ref } = await firstPageOf(directory, mebibytes);
  const ordered = (order: RowOrder): Promise<number> => reader.page({ ...PAGE, ref, order }).then(lap);
  return {
    firstPage: lap(),
    statistics: await reader.statistics(ref).then(lap),
    filter: await ordered({ filter: 'mass < 0', sort: null }),
    sort: await ordered({ filter: '', sort: { path: 'position[0]', descending: false } }),
  };
}

/** The peak growth of the resident set while `work` runs. */
async function addedMemory(work: () => Promise<unknown>): Promise<number> {
  const before = process.memoryUsage.rss();
  let peak = before;
  const sampler = setInterval(() => (peak = Math.max(peak, process.memoryUsage.rss())), 2);
  await work().finally(() => clearInterval(sampler));
  return peak - before;
}
