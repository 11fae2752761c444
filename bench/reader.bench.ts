// How fast a recording of small messages is read and indexed, from the page cache.
import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { openRecording } from '../extension/recording/recording';
import { type Benchmark, CLI, compile, median, run, secondsOf } from './measure';

const ROUNDS = 5;
const CALLS = 100_000;

/** Those that are still in a journal's stage are read too, but not counted. */
async function countRecords(directory: string): Promise<number> {
  const processes = path.join(directory, 'processes');
  let records = 0;
  for (const file of await readdir(processes, { recursive: true })) {
    if (!path.basename(file).startsWith('history-')) continue;
    const bytes = await readFile(path.join(processes, file));
    for (let at = 0; at + 4 <= bytes.length; at += bytes.readUInt32LE(at)) records++;
  }
  return records;
}

export const measure: Benchmark = async (scratch) => {
  const program = await compile('mpicc.openmpi', 'small_calls', scratch);
  const directory = path.join(scratch, 'recording');
  const job = ['mpirun.openmpi', '--oversubscribe', '-n', '2', program, `${CALLS}`];
  await run([...CLI, 'run', '--out', directory, '--capture', 'full', '--', ...job], scratch);
  const records = await countRecords(directory);
  const seconds: number[] = [];
  while (seconds.length < ROUNDS) seconds.push(await secondsOf(() => openRecording(directory)));
  const millions = records / median(seconds) / 1e6;
  return [
    {
      what: `Reading and indexing ${(records / 1e6).toFixed(1)} million records`,
      value: `${millions.toFixed(1)} million a second`,
      target: { text: '5 million a second', met: millions >= 5 },
    },
  ];
};
