import { setImmediate as nextTurn, setTimeout as delay } from 'node:timers/promises';
import pLimit from 'p-limit';
import { messageOf } from '../../../core/user-error';
import { handleHit } from './breakpoint-hit';
import type { Breakpoints } from './breakpoints';
import type { Client } from './client';
import { RankWatchpoints, type WantedData } from './data-breakpoints/rank-watchpoints';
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
import { describeSignal } from './signal-wording';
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
  readonly dataBreakpoints: WantedData;
  readonly notifier: Notifier;
  readonly client: Client;
}

/** Stops and runs one rank. gdb does so thread by thread; here all threads of a rank stop and run together. */
export class RunControl implements RankListener {
  private readonly mutex = pLimit(1);
  private readonly watchpoints: RankWatchpoints;
  private step: Step | undefined;
  private halting = false;
  /** The signal of the last stop. Handlers raise a fatal signal again, which should not stop the rank twice. */
  private lastSignal = '';

  constructor(
    readonly rank: Rank,
    private readonly context: RunContext,
  ) {
    rank.listener = this;
    this.watchpoints = new RankWatchpoints(rank, context.dataBreakpoints, context.client, () => this.halt());
  }

  get isStepping(): boolean {
    return this.step !== undefined;
  }

  /** Lets a rank that was held run for the first time. */
  start(): Promise<void> {
    return this.serialize(async () => {
      if (this.rank.state !== 'held') return;
      await this.watchpoints.update();
      this.rank.state = 'running';
      await this.runOthers();
    });
  }

  /** Does nothing if the rank is running. */
  resume(how: StepKind | 'continue', thread = this.rank.currentThread): Promise<void> {
    return this.serialize(async () => {
      // The client must have its reply before the events that follow from it.
      await nextTurn();
      if (this.rank.state === 'stopped') await this.go(how, thread);
    });
  }

  /** Makes a running rank go on past the end of its step, which may be waiting in a call. */
  cancelStep(): void {
    const { rank, step } = this;
    if (step?.stop.reason === 'step') {
      step.cancel();
      // A loop within one line would otherwise go on an instruction at a time.
      void rank.gdb.mi.attempt(`-exec-interrupt --thread ${step.thread.id}`);
    }
    // The step may have just ended, which the client has not been told yet.
    void this.serialize(async () => {
      if (rank.stoppedAt?.thread.stop?.reason === 'step') await this.go('continue', rank.currentThread);
    });
  }

  /** Runs `task` while the rank's threads stand still. A running rank then goes on, and the client is not told. */
  whileHalted<Result>(task: () => Promise<Result>): Promise<Result> {
    // Each thread's stop is handled after this, and lets it go on.
    return this.mutex(() => this.halt().then(task));
  }

  async updateWatchpoints(): Promise<void> {
    if (this.watchpoints.isOutOfDate)
      await this.whileHalted(() => this.watchpoints.update()).catch(() => undefined);
  }

  /** Looks for what the kernel or another process has written under a running rank's data breakpoints. */
  async pollWatchpoints(): Promise<void> {
    const hasChanged = this.rank.state === 'running' && (await this.watchpoints.hasChanged());
    if (hasChanged) await this.whileHalted(() => Promise.resolve());
  }

  /** Does nothing if the rank is stopped. */
  pause(stop: Stop): Promise<void> {
    return this.serialize(async () => {
      await nextTurn();
      if (this.rank.state !== 'running') return;
      const thread = this.step?.thread ?? this.rank.mainThread;
      await this.halt();
      const hit = await this.watchpoints.check(thread);
      await this.report(thread, stop.filter ? stop : (hit ?? stop));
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
      const stop = await this.stopOrHitFor(thread, fields, arrived).catch((error: unknown): Stop => {
        return { reason: 'pause', description: messageOf(error) };
      });
      if (stop) return stop.isAtEntry ? this.reportInBody(thread, stop) : this.report(thread, stop);
      if (this.rank.state !== 'running') return;
      if (!step) return this.run(thread, `-exec-continue --thread ${thread.id}`);
      const command = await (arrived ? step.arrived() : step.interrupted());
      return command ? this.run(thread, command) : this.report(thread, step.stop);
    });
  }

  threadsChanged(thread: Thread, change: 'started' | 'exited'): void {
    if (change === 'started' && this.halting)
      void this.rank.gdb.mi.attempt(`-exec-interrupt --thread ${thread.id}`);
    if (change === 'exited' && this.step?.thread === thread) this.step = undefined;
    this.context.notifier.threadChanged(thread, change);
  }

  ended(how: RankEnd): void {
    void this.watchpoints.removeAll();
    this.context.notifier.exited(this.rank, how);
  }

  private async go(how: StepKind | 'continue', thread: Thread): Promise<void> {
    this.step = how === 'continue' ? undefined : new Step(thread, how);
    const command = await this.step?.begin();
    this.context.notifier.continued(this.rank);
    await this.watchpoints.reread();
    await Promise.all([this.runOthers(command ? thread : undefined), command && this.run(thread, command)]);
  }

  private async stopOrHitFor(thread: Thread, fields: MiTuple, arrived: boolean): Promise<Stop | undefined> {
    const stop = await this.stopFor(thread, fields, arrived);
    // All threads are halted together, and the main one stands for them.
    const isBystander = !thread.isMain && text(fields, 'signal-name') === INTERRUPTED;
    const hit =
      this.rank.state === 'running' && !isBystander
        ? await this.watchpoints.check(thread, texts(fields, 'hits'))
        : undefined;
    return stop?.filter ? stop : (hit ?? stop);
  }

  private async stopFor(thread: Thread, fields: MiTuple, arrived: boolean): Promise<Stop | undefined> {
    const { breakpoints, client } = this.context;
    const [reason, signal] = [text(fields, 'reason'), text(fields, 'signal-name')];
    if (reason === 'solib-event') {
      await this.rank.libraries.readNew(breakpoints.hasFunctions);
      return undefined;
    }
    if (reason === 'watchpoint-scope') return { reason: 'data breakpoint' };
    const hits = texts(fields, 'hits').filter((number) => !this.watchpoints.has(number));
    if (hits.length > 0) return handleHit(thread, hits, text(fields, 'warning'), breakpoints, client);
    if (reason.includes('watchpoint')) return undefined;
    if (arrived || signal === INTERRUPTED || signal === WAKE_SIGNAL) return undefined;
    if (!signal || signal === 'SIGSTOP')
      return { reason: 'pause', description: signal || reason || undefined };
    const isFatal = FATAL_SIGNALS.includes(signal);
    if (isFatal && (signal === this.lastSignal || !breakpoints.breaksOn(FATAL_SIGNAL))) return undefined;
    const description = await describeSignal(thread, signal, text(fields, 'signal-meaning'));
    return { reason: 'exception', filter: FATAL_SIGNAL, description, signal };
  }

  private async reportInBody(thread: Thread, stop: Stop): Promise<void> {
    const step = new Step(thread, 'next');
    const command = this.rank.state === 'running' ? await step.beginAtEntry(stop) : undefined;
    if (!command) return this.report(thread, stop);
    this.step = step;
    return this.run(thread, command);
  }

  private async report(thread: Thread, stop: Stop): Promise<void> {
    this.step = undefined;
    await this.halt();
    if (!this.rank.threads.has(thread.id)) return;
    this.lastSignal = stop.signal ?? '';
    const frame = await thread.userFrame().catch(() => undefined);
    this.context.notifier.stopped(thread, stop, frame?.location ?? null);
    await this.watchpoints.endOutOfScope();
    await this.watchpoints.update();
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
