import { mkdtemp } from 'node:fs/promises';
import path from 'node:path';
import { type Benchmark, CLI, interleave, median, run } from './measure';

const ROUNDS = 7;
const WORKS = ['Enqueue of an empty kernel', 'The same with an event, and its release'];
const MAX_NANOSECONDS = 500;

/** The time that the OpenCL layer adds to an enqueue on the default device. */
export const measure: Benchmark = async (scratch) => {
  const program = path.join(scratch, 'enqueue');
  await run(
    ['cc', '-O2', '-g', path.join(__dirname, 'programs', 'enqueue.c'), '-o', program, '-lOpenCL'],
    scratch,
  );
  const time = async (...command: string[]): Promise<number[]> =>
    (await run(command, await mkdtemp(path.join(scratch, 'run-')))).trim().split('\n').map(Number);
  const rounds = await interleave(ROUNDS, {
    bare: () => time(program),
    recorded: () => time(...CLI, 'run', '--out', 'recording', '--', program),
  });
  return WORKS.map((what, index) => {
    const bare = median(rounds.map((round) => round.bare[index] ?? NaN));
    const added = median(rounds.map((round) => round.recorded[index] ?? NaN)) - bare;
    return {
      what,
      value: `bare ${bare.toFixed(0)} ns; added ${added.toFixed(0)} ns`,
      target: { text: `${MAX_NANOSECONDS} ns`, met: added <= MAX_NANOSECONDS },
    };
  });
};
