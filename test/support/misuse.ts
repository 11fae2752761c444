import path from 'node:path';
import { rankscope } from './cli';
import { compile, locationOf, scratch } from './programs';

const SOURCE = 'misuse/faults.c';

/** The line of the program that is marked `[name]`. */
export function marked(name) {
  return locationOf(SOURCE, `// [${name}]`);
}

/** Records the program with the arguments in `words`, whatever its exit code. */
export function recordFaults(mpi, words, { flags = [], ...options } = {}) {
  const directory = path.join(scratch('job'), 'recording');
  const command = mpi.launch(2, compile(SOURCE, mpi), ...words.split(' '));
  const { status, stderr } = rankscope(
    ['run', '--out', directory, '--timeout', '100', ...flags, '--', ...command],
    options,
  );
  return { directory, status, stderr };
}
