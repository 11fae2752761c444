import { messageOf } from '../../../../core/user-error';
import { isProbe } from '../../../../recording/debug-info/library-code';
import type { Client } from '../client';
import type { Frame } from '../frame';
import { frameIn } from '../inspect/ask-each';
import type { Rank, Stop, Thread } from '../rank';
import type { DataBreakpoint } from './data-breakpoint';
import { PROBE_FUNCTION, writeProbeTable } from './probe-table';
import { Watchpoint } from './watchpoint';

const IS_FALSE = /^(0|false|\.FALSE\.|0x0|0 '.*')$/;

/** The session's data breakpoints, as a rank sees them. */
export interface WantedData {
  readonly all: readonly DataBreakpoint[];
  setState(breakpoint: DataBreakpoint, rank: number, whyUnset: string | null): void;
}

/**
 * One rank's watchpoints. Their bytes are compared at each of the rank's stops, whatever has caused it, since a
 * debug register does not see what the kernel or another process writes.
 */
export class RankWatchpoints {
  private watchpoints: Watchpoint[] = [];
  /** Those whose variable has gone out of scope on this rank. */
  private readonly ended = new Set<DataBreakpoint>();

  /** `halt` stops all of the rank's threads. */
  constructor(
    private readonly rank: Rank,
    private readonly wanted: WantedData,
    private readonly client: Client,
    private readonly halt: () => Promise<void>,
  ) {}

  get isOutOfDate(): boolean {
    return this.missing.length + this.unwanted.length > 0;
  }

  has(number: string): boolean {
    return this.watchpoints.some((one) => one.number === number);
  }

  /** Sets and removes watchpoints. The rank's threads must be stopped. */
  async update(): Promise<void> {
    if (!this.isOutOfDate) return;
    await Promise.all(this.unwanted.map((watchpoint) => this.drop(watchpoint)));
    for (const breakpoint of this.missing) {
      const whyUnset = await this.set(breakpoint).catch((error: unknown) => messageOf(error).trim());
      this.wanted.setState(breakpoint, this.rank.number, whyUnset);
    }
    await this.tellProbe(this.rank.currentThread);
  }

  /** Takes what the user has written while the rank was stopped for no change. */
  async reread(): Promise<void> {
    if (this.watchpoints.length === 0) return;
    for (const watchpoint of this.watchpoints)
      watchpoint.bytes = (await watchpoint.read()) ?? watchpoint.bytes;
    await this.tellProbe(this.rank.currentThread);
  }

  /** The rank may be running. */
  async hasChanged(): Promise<boolean> {
    const same = this.watchpoints.map(async (one) => (await one.read())?.equals(one.bytes) ?? true);
    return (await Promise.all(same)).includes(false);
  }

  /** Returns the stop that the watched memory calls for. `hits` are gdb's numbers for what has stopped the thread. */
  async check(thread: Thread, hits: readonly string[] = []): Promise<Stop | undefined> {
    const found: { id: number; sentence: string }[] = [];
    for (const watchpoint of this.watchpoints) {
      const sentence = await this.checkOne(watchpoint, thread, hits.includes(watchpoint.number));
      if (sentence) found.push({ id: watchpoint.breakpoint.id, sentence });
    }
    if (found.length === 0) return undefined;
    const description = found.map(({ sentence }) => sentence).join(' ');
    this.client.say(description);
    return { reason: 'data breakpoint', description, breakpoints: found.map(({ id }) => id) };
  }

  /** Ends the watchpoints on variables of functions that have returned. The rank's threads must be stopped. */
  async endOutOfScope(): Promise<void> {
    for (const watchpoint of this.watchpoints) await this.survives(watchpoint);
  }

  async removeAll(): Promise<void> {
    await Promise.all(this.watchpoints.map((watchpoint) => this.drop(watchpoint)));
  }

  private get missing(): DataBreakpoint[] {
    const present = new Set([...this.ended, ...this.watchpoints.map(({ breakpoint }) => breakpoint)]);
    return this.wanted.all.filter((one) => one.appliesTo(this.rank.number) && !present.has(one));
  }

  private get unwanted(): Watchpoint[] {
    return this.watchpoints.filter(({ breakpoint }) => !this.wanted.all.includes(breakpoint));
  }

  /** Returns why it is not set, or null. */
  private async set(breakpoint: DataBreakpoint): Promise<string | null> {
    const { rank } = this;
    const { scope, isLocal } = breakpoint.request.target;
    const frame = (await frameIn(rank, scope)) ?? (isLocal ? undefined : await rank.userFrame());
    if (!frame) return `It is set at the next stop in ${scope.function}.`;
    const used = this.watchpoints.reduce((sum, { registers }) => sum + registers, 0);
    this.watchpoints = [...this.watchpoints, await Watchpoint.set(breakpoint, rank, frame, used)];
    return null;
  }

  private async drop(watchpoint: Watchpoint): Promise<void> {
    this.watchpoints = this.watchpoints.filter((other) => other !== watchpoint);
    await watchpoint.remove();
  }

  private async checkOne(
    watchpoint: Watchpoint,
    thread: Thread,
    trapped: boolean,
  ): Promise<string | undefined> {
    const { breakpoint, bytes: before, owner } = watchpoint;
    const { access, target } = breakpoint.request;
    const now = (await watchpoint.read()) ?? before;
    const changed = !now.equals(before);
    if (!changed && (!trapped || access === 'write' || (await isProbeReading(thread)))) return undefined;
    if (owner?.thread.running) await this.halt();
    if (!(await this.survives(watchpoint))) return undefined;
    watchpoint.bytes = now;
    if (changed) await this.tellProbe(thread);
    // gdb still has the old value, and would pass over a write that restores it.
    if (!trapped) await watchpoint.remove().then(() => watchpoint.insert());
    if (changed && access === 'read') return undefined;

    const frame = await thread.userFrame();
    if (!(await this.holds(breakpoint, thread)) || !breakpoint.rule.hit(this.rank.number)) return undefined;
    const [old, value] = await watchpoint.format(frame, before, now);
    const subject = `On rank ${this.rank.number}, ${target.expression}`;
    if (!changed) return `${subject} was accessed, and is still ${value}.`;
    return `${subject} changed from ${old} to ${value}${whereChanged(await thread.topFrame(), trapped)}.`;
  }

  /** A condition that cannot be evaluated holds, as that of any breakpoint. */
  private async holds({ rule, request }: DataBreakpoint, thread: Thread): Promise<boolean> {
    if (!rule.expression) return true;
    const own = await thread.findFrame(({ name }) => name === request.target.scope.function);
    try {
      return !IS_FALSE.test(await (own ?? (await thread.userFrame())).evaluate(rule.expression));
    } catch (error) {
      this.client.say(
        `Rank ${this.rank.number} stopped because a breakpoint's condition failed: ${messageOf(error)}`,
      );
      return true;
    }
  }

  private async survives(watchpoint: Watchpoint): Promise<boolean> {
    if (await watchpoint.isInScope()) return true;
    const { breakpoint, owner } = watchpoint;
    this.ended.add(breakpoint);
    await this.drop(watchpoint);
    this.wanted.setState(breakpoint, this.rank.number, `It has ended, since ${owner?.name} has returned.`);
    const stopped = [...this.rank.threads.values()].find(({ running }) => !running);
    if (stopped) await this.tellProbe(stopped);
    return false;
  }

  /** The probe's own reads would set off a watchpoint on any access. */
  private async tellProbe(thread: Thread): Promise<void> {
    const onWrites = this.watchpoints.filter(({ breakpoint }) => breakpoint.request.access === 'write');
    await writeProbeTable(await thread.topFrame(), onWrites);
  }
}

function whereChanged(top: Frame, trapped: boolean): string {
  if (trapped) return top.inLibrary ? ', in the call on this line' : '';
  if (top.name === PROBE_FUNCTION) return ', in or before the call on this line';
  return ' before this point, by a system call or another process';
}

/** The probe copies the buffers that it records. */
async function isProbeReading(thread: Thread): Promise<boolean> {
  const reader = await thread.findFrame(({ module }) => !/\/libc[.-]/.test(module));
  return reader !== undefined && isProbe(reader.module);
}
