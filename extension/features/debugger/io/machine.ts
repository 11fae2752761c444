import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { messageOf, UserError } from '../../../core/user-error';
import { userEnvironment } from '../../../launch/environment';

export interface GdbProcess {
  /** The pid on the machine where gdb runs. */
  readonly pid: number;
  readonly input: Writable;
  readonly output: Readable;
  /** How it ended: `exited with code 1`, `was killed by SIGKILL`. Never rejects. */
  readonly ended: Promise<string>;
  kill(): void;
}

/** All that the debugger needs of the machine that a rank runs on. */
export interface Machine {
  startGdb(command: readonly string[]): Promise<GdbProcess>;
  /** Does nothing if the process has gone. */
  signal(pid: number, name: NodeJS.Signals): void;
}

const STDERR_TAIL_LENGTH = 300;

export const THIS_MACHINE: Machine = {
  async startGdb([program = '', ...args]) {
    const env = userEnvironment({ LC_ALL: 'C.UTF-8' });
    // gdb gets its own process group, so that Ctrl-C in the host's terminal does not reach it.
    const child = spawn(program, args, { env, detached: true });
    await once(child, 'spawn').catch((error: unknown) => {
      throw new UserError(
        `The debugger "${program}" cannot be started (${messageOf(error)}).`,
        'Install the package gdb, or give its path as "gdb" in the configuration. Run Without Debugging needs none.',
      );
    });
    let stderr = '';
    child.stderr.on(
      'data',
      (bytes: Buffer) => (stderr = (stderr + bytes.toString()).slice(-STDERR_TAIL_LENGTH)),
    );
    const ended = new Promise<string>((resolve) =>
      child.once('exit', (code, signal) => {
        const words = stderr.trim() && ` (${stderr.trim().replace(/\s+/g, ' ')})`;
        resolve(signal ? `was killed by ${signal}` : `exited with code ${code ?? 0}${words}`);
      }),
    );
    const kill = (): void => void child.kill('SIGKILL');
    return { pid: child.pid ?? 0, input: child.stdin, output: child.stdout, ended, kill };
  },

  signal(pid, name) {
    try {
      process.kill(pid, name);
    } catch {
      // It has gone, or is another user's.
    }
  },
};
