import type { SourceLocation } from '../../../core/source';
import { UserError } from '../../../core/user-error';
import type { Frame } from './frame';
import type { RankProcess } from './gate';
import type { Gdb } from './gdb';
import { Libraries } from './libraries';
import type { MiReply } from './mi/client';
import { type MiTuple, text, tuple } from './mi/values';
import { Thread } from './thread';

/** The signal that gdb names when it stops a thread on request. */
export const INTERRUPTED = '0';

/** The signal that the adapter sends to a rank. One that does not expect it ignores it. */
export const NUDGE = 'SIGURG';

export type RankEnd = { readonly code: number } | { readonly signal: string };

export interface RankListener {
  /** `fields` are those of gdb's `*stopped`, with the breakpoints' numbers as `hits`, and a `warning`. */
  stopped(thread: Thread, fields: MiTuple): void;
  threadsChanged(thread: Thread, change: 'started' | 'exited'): void;
  ended(how: RankEnd): void;
}

/** One process in gdb: its threads and libraries, as gdb's events tell them. */
export class Rank {
  readonly number: number;
  readonly pid: number;
  readonly executable: string;
  /** As the client has been told. `held` is before the start, which it sees as running. */
  state: 'held' | 'running' | 'stopped' | 'exited' = 'held';
  /** The thread that it last stopped for, and that thread's line. */
  stoppedAt: { readonly thread: Thread; readonly location: SourceLocation | null } | undefined;
  listener: RankListener | undefined;
  /** By gdb's id, oldest first. */
  readonly threads = new Map<number, Thread>();
  /** gdb's names for the values that the client has seen since the rank stopped. */
  readonly variableObjects: string[] = [];
  readonly libraries: Libraries;
  private readonly awaitingStop: (() => void)[] = [];
  private threadsSeen = 0;

  constructor(
    readonly process: RankProcess,
    readonly gdb: Gdb,
    /** gdb's number for it. */
    readonly inferior: number,
  ) {
    ({ rank: this.number, pid: this.pid, executable: this.executable } = process);
    this.libraries = new Libraries(this);
  }

  get mainThread(): Thread {
    const [main] = this.threads.values();
    if (!main) throw new UserError(`Rank ${this.number} has exited.`, 'Choose another rank.');
    return main;
  }

  /** The one that it stopped for. */
  get currentThread(): Thread {
    return this.stoppedAt?.thread ?? this.mainThread;
  }

  frames(): Promise<Frame[]> {
    return this.currentThread.frames();
  }

  userFrame(): Promise<Frame> {
    return this.currentThread.userFrame();
  }

  /** Its innermost frame in the same function as another rank's, or else its user frame. */
  async frameLike(other: Frame): Promise<Frame> {
    if (other.rank === this) return other;
    return (await this.currentThread.findFrame(({ name }) => name === other.name)) ?? this.userFrame();
  }

  /** A command about the whole process. gdb 13 may take `--thread-group` to mean a thread of another inferior. */
  async exchange(operation: string, ...parameters: readonly string[]): Promise<MiReply> {
    return this.gdb.mi.exchange(`${operation} --thread ${this.mainThread.id}`, ...parameters);
  }

  dropVariables(): void {
    for (const name of this.variableObjects.splice(0)) void this.gdb.mi.attempt('-var-delete', name);
  }

  /** Resolves when none of its threads runs. */
  standstill(): Promise<void> {
    return new Promise((resolve) => {
      this.awaitingStop.push(resolve);
      this.checkStandstill();
    });
  }

  /** Ends a function that gdb has called in it, if there is one. */
  abandonCall(): void {
    this.gdb.machine.signal(this.pid, NUDGE);
  }

  /** Takes an event of gdb's that is about this rank. */
  hear(name: string, fields: MiTuple): void {
    const id = text(fields, 'id');
    const thread = this.threads.get(Number(text(fields, 'thread-id') || id));
    if (name === 'thread-created') {
      const created = new Thread(this, Number(id), this.threadsSeen++);
      this.threads.set(created.id, created);
      this.listener?.threadsChanged(created, 'started');
    } else if (name === 'thread-exited' && thread) {
      this.listener?.threadsChanged(thread, 'exited');
      this.threads.delete(thread.id);
    } else if (name === 'running' && thread && !thread.running) {
      thread.noteRunning();
    } else if (name === 'stopped' && thread) {
      // After a signal in a function that it called, gdb puts the thread back as it was.
      if (!thread.running && text(fields, 'reason') === 'signal-received') return;
      thread.noteStopped(tuple(fields, 'frame'));
      this.listener?.stopped(thread, fields);
    } else if (name === 'library-loaded') {
      this.libraries.add(fields);
    } else if (name === 'library-unloaded') {
      this.libraries.remove(fields);
    }
    this.checkStandstill();
  }

  /** The process has ended, or gdb has. */
  forget(): void {
    this.threads.clear();
    this.checkStandstill();
  }

  private checkStandstill(): void {
    if (this.awaitingStop.length === 0 || [...this.threads.values()].some(({ running }) => running)) return;
    for (const resolve of this.awaitingStop.splice(0)) resolve();
  }
}
