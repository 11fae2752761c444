import { setImmediate as nextTurn, setTimeout as delay } from 'node:timers/promises';
import pLimit from 'p-limit';
import { messageOf } from '../../../core/user-error';
import { handleHit } from './breakpoint-hit';
import type { Breakpoints } from './breakpoints';
import type { Client } from './client';
import { FATAL_SIGNAL } from './filters';
import { FATAL_SIGNALS } from './gdb';
import { type MiTuple, text, texts } from './mi/values';
import type { Notifier } from './notifier';
import {
  INTERRUPTED,
  WAKE_SIGNAL,
  type Rank,
  type RankEnd,
  type RankListener,
  type Stop,
  type Thread,
} from './rank';
import { Step, type StepKind } from './step';

/**
 * How long to wait for a rank's threads to stop. One in disk I/O cannot be stopped, and must not hold up the
 * rest.
 */
const HALT_MILLISECONDS = 5000;
/** gdb gives no reason when it has finished a function without debug information. */
const END_OF_STEP = ['end-stepping-range', 'function-finished', ''];

export interface RunContext {
  readonly breakpoints: Breakpoints;
  readonly notifier: Notifier;
  readonly client: Client;
}

/** Stops and runs one rank. gdb does so thread by thread; here all threads of a rank stop and run together. */
export class RunControl implements RankListener {
  private readonly mutex = pLimit(1);
  private step: Step | undefined;
  private halting = false;
  /** The signal of the last stop. Handlers raise a fatal signal again, which should not stop the rank twice. */
  private lastSignal = '';

  constructor(
    readonly rank: Rank,
    private readonly context: RunContext,
  ) {
    rank.listener = this;
  }

  get isStepping(): boolean {
    return this.step !== undefined;
  }

  /** Lets a rank that was held run for the first time. */
  start(): Promise<void> {
    return this.serialize(async () => {
      if (this.rank.state !== 'held') return;
      this.rank.state = 'running';
      await this.runOthers();
    });
  }

  /** Does nothing if the rank is running. */
  resume(how: StepKind | 'continue', thread = this.rank.currentThread): Promise<void> {
    return this.serialize(async () => {
      // The client must have its reply before the events that follow from it.
      await nextTurn();
      if (this.rank.state !== 'stopped') return;
      this.step = how === 'continue' ? undefined : new Step(thread, how);
      const command = await this.step?.begin();
      this.context.notifier.continued(this.rank);
      await Promise.all([this.runOthers(command ? thread : undefined), command && this.run(thread, command)]);
    });
  }

  /** Does nothing if the rank is stopped. */
  pause(stop: Stop): Promise<void> {
    return this.serialize(async () => {
      await nextTurn();
      if (this.rank.state === 'running') await this.report(this.step?.thread ?? this.rank.mainThread, stop);
    });
  }

  /** Reports a rank that gdb has just attached to as stopped. */
  showAsStopped(stop: Stop): Promise<void> {
    return this.serialize(() => this.report(this.rank.mainThread, stop));
  }

  stopped(thread: Thread, fields: MiTuple): void {
    void this.serialize(async () => {
      if (thread.running || !this.rank.threads.has(thread.id)) return;
      const step = this.step?.thread === thread ? this.step : undefined;
      const arrived = step !== undefined && END_OF_STEP.includes(text(fields, 'reason'));
      const stop = await this.stopFor(thread, fields, arrived).catch((error: unknown): Stop => {
        return { reason: 'pause', description: messageOf(error) };
      });
      if (stop) return this.report(thread, stop);
      if (this.rank.state !== 'running') return;
      if (!step) return this.run(thread, `-exec-continue --thread ${thread.id}`);
      const command = await (arrived ? step.arrived() : step.interrupted());
      return command ? this.run(thread, command) : this.report(thread, { reason: 'step' });
    });
  }

  threadsChanged(thread: Thread, change: 'started' | 'exited'): void {
    if (change === 'started' && this.halting)
      void this.rank.gdb.mi.attempt(`-exec-interrupt --thread ${thread.id}`);
    if (change === 'exited' && this.step?.thread === thread) this.step = undefined;
    this.context.notifier.threadChanged(thread, change);
  }

  ended(how: RankEnd): void {
    this.context.notifier.exited(this.rank, how);
  }

  private async stopFor(thread: Thread, fields: MiTuple, arrived: boolean): Promise<Stop | undefined> {
    const { breakpoints, client } = this.context;
    const [reason, signal] = [text(fields, 'reason'), text(fields, 'signal-name')];
    if (reason === 'solib-event') {
      await this.rank.libraries.readNew(breakpoints.hasFunctions);
      return undefined;
    }
    if (reason.includes('watchpoint')) return { reason: 'data breakpoint' };
    if (texts(fields, 'hits').length > 0) return handleHit(thread, fields, breakpoints, client);
    if (arrived || signal === INTERRUPTED || signal === WAKE_SIGNAL) return undefined;
    if (!signal || signal === 'SIGSTOP')
      return { reason: 'pause', description: signal || reason || undefined };
    const isFatal = FATAL_SIGNALS.includes(signal);
    if (isFatal && (signal === this.lastSignal || !breakpoints.breaksOn(FATAL_SIGNAL))) return undefined;
    const description = `Rank ${this.rank.number} received ${signal} (${text(fields, 'signal-meaning')}).`;
    return { reason: 'exception', filter: FATAL_SIGNAL, description, signal };
  }

  private async report(thread: Thread, stop: Stop): Promise<void> {
    this.step = undefined;
    await this.halt();
    if (!this.rank.threads.has(thread.id)) return;
    this.lastSignal = stop.signal ?? '';
    const frame = await thread.userFrame().catch(() => undefined);
    this.context.notifier.stopped(thread, stop, frame?.location ?? null);
  }

  private async halt(): Promise<void> {
    const { gdb, inferior, threads } = this.rank;
    if (![...threads.values()].some(({ running }) => running)) return;
    this.halting = true;
    await gdb.mi.attempt(`-exec-interrupt --thread-group i${inferior}`);
    await Promise.race([this.rank.allStopped(), delay(HALT_MILLISECONDS, undefined, { ref: false })]);
    this.halting = false;
  }

  private async runOthers(except?: Thread): Promise<void> {
    const others = [...this.rank.threads.values()].filter((thread) => thread !== except && !thread.running);
    for (const thread of others) thread.noteRunning();
    await Promise.all(others.map(({ id }) => this.rank.gdb.mi.attempt(`-exec-continue --thread ${id}`)));
  }

  private async run(thread: Thread, command: string): Promise<void> {
    thread.noteRunning();
    await this.rank.gdb.mi.send(command).catch(async (error: unknown) => {
      if (!this.rank.threads.has(thread.id)) return;
      thread.noteStopped({});
      this.context.client.say(`Rank ${this.rank.number} cannot go on that way: ${messageOf(error)}`);
      await this.report(thread, { reason: 'step' });
    });
  }

  private serialize(task: () => Promise<void>): Promise<void> {
    return this.mutex(task).catch((error: unknown) => {
      const isAlive = this.rank.threads.size > 0;
      if (isAlive) this.context.client.say(`Rank ${this.rank.number}: ${messageOf(error)}`);
    });
  }
}
