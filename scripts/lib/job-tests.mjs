import { readdirSync } from 'node:fs';
import path from 'node:path';
import { ROOT, ScriptError } from './shell.mjs';

const FOLDER = path.join('test', 'jobs');

/** These make so many calls that two ranks need a core each, or compare times. */
const BUSY = [
  'jobs/many-ranks',
  'misuse/late',
  'probe/fast-path',
  'probe/sampling',
  'reductions/call-numbers',
  'reductions/reduction-findings',
  'timeline/who-is-slow',
];

/** These start dozens of ranks that only wait, which would starve other tests but not each other or the static checks. */
const WAITING = [
  'hangs/crash',
  'hangs/deadlock',
  'hangs/deadlock-kinds',
  'hangs/deadlock-proof',
  'hangs/launches-stuck',
  'hangs/stall',
];

const ALONE = [...BUSY, ...WAITING];

/** These take longest. They start first, so that no worker is left to finish one while the others idle. */
const FIRST = ['launch/nodes', 'timeline/timeline', 'debugger/failures', 'misuse/misuse', 'jobs/examples'];

/** The files of test/jobs, in the order to run them: those that can run in parallel, and those that cannot. */
export function jobTestFiles() {
  const all = readdirSync(path.join(ROOT, FOLDER), { recursive: true })
    .flatMap((file) => /^(.*)\.test\.ts$/.exec(file)?.[1] ?? [])
    .sort();
  const unknown = [...ALONE, ...FIRST].find((name) => !all.includes(name));
  if (unknown)
    throw new ScriptError(`scripts/lib/job-tests.mjs lists ${unknown}, which is not in ${FOLDER}.`);
  const parallel = [...new Set([...FIRST, ...all])].filter((name) => !ALONE.includes(name));
  const fileOf = (name) => path.join(FOLDER, `${name}.test.ts`);
  return { parallel: parallel.map(fileOf), busy: BUSY.map(fileOf), waiting: WAITING.map(fileOf) };
}
