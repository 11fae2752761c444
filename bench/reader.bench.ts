// How fast a recording of small messages is read and indexed, from the page cache.
import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import {
  HISTORY_PREFIX,
  IN_RECORD_HEADER,
  PROCESSES_FOLDER,
  SIZE_OF_RECORD_HEADER,
} from '../extension/generated/format';
import { openRecording } from '../extension/recording/recording';
import { type Benchmark, CLI, compile, median, run, secondsOf } from './measure';

const ROUNDS = 5;
const CALLS = 100_000;

/** Those that are still in a journal's stage are read too, but not counted. */
async function countRecords(directory: string): Promise<number> {
  const processes = path.join(directory, PROCESSES_FOLDER);
  let records = 0;
  for (const file of await readdir(processes, { recursive: true })) {
    if (!path.basename(file).startsWith(HISTORY_PREFIX)) continue;
    const bytes = await readFile(path.join(processes, file));
    for (
      let at = 0;
      at + SIZE_OF_RECORD_HEADER <= bytes.length;
      at += bytes.readUInt32LE(at + IN_RECORD_HEADER.size)
    )
      records++;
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
