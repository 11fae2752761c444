import { Socket } from 'node:net';
import { constants } from 'node:os';
import path from 'node:path';
import { getSystemErrorName } from 'node:util';
import { UserError } from '../core/user-error';
import { DYNAMIC_LOADER, NATIVE_DIRECTORY } from '../recording/installation';
import { launchBinding, REINSTALL } from './binding';
import type { Place } from './environment';
import { isExecutable, isFile } from './files';
import { cannotRun } from './programs';

export const SUPERVISOR = 'rankscope-supervisor';
// The messages are described in native/supervisor/protocol.h.
const STOP = 0;

export interface Outcome {
  readonly exitCode: number;
  /** How many processes of the job still run. */
  readonly leftRunning: number;
  /** A signal that the host did not ask for, and when it came, in Unix milliseconds. */
  readonly killed: { readonly signal: number; readonly time: number } | null;
  readonly orphans: readonly number[];
}

export interface Supervised {
  /** Null if the supervisor itself was killed. */
  readonly ended: Promise<Outcome | null>;
  /** Whether a signal from outside has already begun to end the job. */
  wasKilled(): boolean;
  stop(): void;
  signal(name: NodeJS.Signals): void;
}

/** Resolves once the command runs. `lock` and `terminal` are file descriptors. */
export async function supervise(
  command: readonly string[],
  { cwd, environment }: Place,
  lock: number,
  terminal: number | undefined,
): Promise<Supervised> {
  const binding = launchBinding();
  const { pid, control } = binding.spawnSupervisor({
    supervisor: await supervisorCommand(),
    cwd,
    command,
    environment: Object.entries(environment).map(([name, value = '']) => `${name}=${value}`),
    lock,
    terminal,
  });
  const socket = new Socket({ fd: control }).setEncoding('utf8');
  let transcript = '';
  const answered = new Promise((resolve) => socket.once('data', resolve).once('close', resolve));
  const gone = new Promise((resolve) => socket.once('close', resolve)).then(() =>
    binding.reapSupervisor(pid),
  );
  socket.on('data', (text: string) => (transcript += text));
  // A request sent just as the job ends finds the socket closed, which is harmless.
  socket.on('error', () => undefined);

  await answered;
  if (!transcript.startsWith('started')) {
    await gone;
    const errno = /^failed (\d+)/.exec(transcript)?.[1];
    if (errno)
      throw await cannotRun(command[0] ?? '', getSystemErrorName(-Number(errno)), { cwd, environment });
    throw new UserError(`${SUPERVISOR} does not run on this machine.`, REINSTALL);
  }
  const request = (code: number): void => {
    if (socket.writable) socket.write(Uint8Array.of(code));
  };
  return {
    ended: gone.then(() => readOutcome(transcript)),
    wasKilled: () => /^killed /m.test(transcript),
    stop: () => request(STOP),
    signal: (name) => request(constants.signals[name]),
  };
}

function readOutcome(transcript: string): Outcome | null {
  const numbersOf = (word: string): number[] =>
    new RegExp(`^${word} (.*)\n`, 'm').exec(transcript)?.[1]?.split(' ').map(Number) ?? [];
  const [exitCode, leftRunning = 0] = numbersOf('ended');
  const [signal, time = 0] = numbersOf('killed');
  if (exitCode === undefined) return null;
  return { exitCode, leftRunning, killed: signal ? { signal, time } : null, orphans: numbersOf('orphans') };
}

async function supervisorCommand(): Promise<string[]> {
  const file = path.join(NATIVE_DIRECTORY, SUPERVISOR);
  if (!(await isFile(file))) throw new UserError(`${file} is missing.`, REINSTALL);
  // If the file has lost its execute permission, run it through the loader: the folder may be read-only.
  return (await isExecutable(file)) ? [file] : [DYNAMIC_LOADER, file];
}
