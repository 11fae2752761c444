import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { messageOf, UserError } from '../../core/user-error';
import { baseName } from '../../core/wording';
import { INSTALL_LIBDW, STACK_READER } from '../../recording/stack-samples/read-stacks';
import { userEnvironment } from '../environment';

/** How to run a program on one node of a job, with its standard streams connected to this machine. */
export interface NodeRoute {
  /** As the launcher knows it. */
  readonly name: string;
  readonly isHere: boolean;
  start(command: readonly string[]): ChildProcessWithoutNullStreams;
}

export const NODES_AT_ONCE = 32;
const ANSWER_SECONDS = 30;
const MAX_CAUSE_LENGTH = 300;

export const HERE: NodeRoute = {
  name: 'this machine',
  isHere: true,
  // In a session of its own, so that Ctrl+Z cannot suspend it while it holds the ranks.
  start: ([program = '', ...words]) => spawn(program, words, { env: userEnvironment(), detached: true }),
};

/** Runs rankscope-stacks on the node, and returns its lines of JSON. */
export async function askStackReader(
  route: NodeRoute,
  words: readonly string[],
  signal?: AbortSignal,
): Promise<string[]> {
  signal?.throwIfAborted();
  const child = route.start([...STACK_READER, ...words]);
  let [output, errors] = ['', ''];
  child.stdin.on('error', () => undefined).end();
  child.stdout.setEncoding('utf8').on('data', (text: string) => (output += text));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (errors += text));
  const limit = AbortSignal.timeout(ANSWER_SECONDS * 1000);
  await once(child, 'close', { signal: AbortSignal.any(signal ? [signal, limit] : [limit]) }).catch(
    (error: unknown) => {
      child.kill();
      child.unref();
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
      signal?.throwIfAborted();
      errors = limit.aborted ? `no answer in ${ANSWER_SECONDS} s` : messageOf(error);
    },
  );
  // A login script may print something too, and the last line may be incomplete.
  const lines = output
    .split(/\r?\n/)
    .slice(0, -1)
    .filter((line) => /^(\{"|\[\{)/.test(line));
  if (lines.length > 0) return lines;
  if (errors.includes('libdw'))
    throw new UserError(`Stacks need libdw, which did not load on ${route.name}.`, INSTALL_LIBDW);
  const cause =
    (errors || output)
      .replace(/-{4,}|\s+/g, ' ')
      .trim()
      .slice(0, MAX_CAUSE_LENGTH) || 'no answer';
  throw route.isHere
    ? new UserError(`The stack reader does not run (${cause}).`, 'Install RankScope again.')
    : new UserError(
        `${route.name} cannot be reached through ${baseName(child.spawnfile)} (${cause}).`,
        'It needs RankScope at the same path as this machine. Or run "rankscope attach" there, with the pid of a rank.',
      );
}
