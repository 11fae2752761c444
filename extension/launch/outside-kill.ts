import { constants } from 'node:os';
import type { OutsideKill } from '../core/job';

/** Signals that come from outside a job. The others result from a program's own faults. */
const FROM_OUTSIDE = [
  'SIGHUP',
  'SIGINT',
  'SIGQUIT',
  'SIGKILL',
  'SIGTERM',
  'SIGUSR1',
  'SIGUSR2',
  'SIGXCPU',
] as const;
/** A job that is still running this long after Ctrl+C was not ended by it, unless its exit code says so. */
const KEY_EFFECT_MILLISECONDS = 10_000;

/** Tracks the signals that a job gets from outside, to tell which one ended it. */
export class KillWatch {
  private first: OutsideKill | undefined;
  private key: OutsideKill | undefined;
  private lastKeyTime = -Infinity;

  noteSignal(signal: NodeJS.Signals, time = Date.now()): void {
    if (!this.first || time < Date.parse(this.first.at))
      this.first = { signal, at: new Date(time).toISOString() };
  }

  noteSignalNumber(number: number, time: number): void {
    const signal = FROM_OUTSIDE.find((name) => constants.signals[name] === number);
    if (signal) this.noteSignal(signal, time);
  }

  noteKey(signal: NodeJS.Signals): void {
    if (!this.keyIsRecent) this.key = { signal, at: new Date().toISOString(), key: true };
    this.lastKeyTime = Date.now();
  }

  noteExitCode(exitCode: number): void {
    const signal = FROM_OUTSIDE.find((name) => 128 + constants.signals[name] === exitCode);
    if (signal && signal === this.key?.signal) this.lastKeyTime = Date.now();
  }

  /** The signal that ended the job. Read it right after the end. */
  get cause(): OutsideKill | undefined {
    return this.keyIsRecent ? this.key : this.first;
  }

  private get keyIsRecent(): boolean {
    return Date.now() - this.lastKeyTime < KEY_EFFECT_MILLISECONDS;
  }
}
