import { constants } from 'node:os';
import type { OutsideKill } from '../core/job';

/** The others are a program's own faults. */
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
/** A job that lives on this long after Ctrl+C has got over it. */
const KEY_EFFECT_MILLISECONDS = 10_000;

/** Gathers what is seen of the signals that a job gets from outside. */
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

  /** Ask when the job has just ended. */
  get cause(): OutsideKill | undefined {
    return this.keyIsRecent ? this.key : this.first;
  }

  private get keyIsRecent(): boolean {
    return Date.now() - this.lastKeyTime < KEY_EFFECT_MILLISECONDS;
  }
}
