import type { SourceLocation } from '../../../core/source';
import { UserError } from '../../../core/user-error';
import { Frame } from './frame';
import type { GdbHandle } from './gdb-handle';
import { Libraries } from './libraries';
import type { MiReply } from './mi/client';
import { type MiTuple, text, tuple, tuples } from './mi/values';
import type { RankProcess } from './start-barrier';

/** The signal that gdb names when it stops a thread on request. */
export const INTERRUPTED = '0';

/** The signal that the adapter sends to a rank. It is ignored by default, so it is harmless where unexpected. */
export const WAKE_SIGNAL = 'SIGURG';

export const MAX_FRAMES = 1000;

export type RankEnd = { readonly code: number } | { readonly signal: string };

export interface RankListener {
  /** `fields` are those of gdb's `*stopped`, with the breakpoints' numbers as `hits`, and a `warning`. */
  stopped(thread: Thread, fields: MiTuple): void;
  threadsChanged(thread: Thread, change: 'started' | 'exited'): void;
  ended(how: RankEnd): void;
}

/** One process in gdb, with its threads and libraries as gdb's events report them. */
export class Rank {
  readonly number: number;
  readonly pid: number;
  readonly executable: string;
  /** The state as the client knows it. `held` means at the start barrier, which the client sees as running. */
  state: 'held' | 'running' | 'stopped' | 'exited' = 'held';
  /** The thread that caused the current stop, and that thread's line. */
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
    readonly gdb: GdbHandle,
    /** gdb's inferior number for this rank. */
    readonly inferior: number,
  ) {
    ({ rank: this.number, pid: this.pid, executable: this.executable } = process);
    this.libraries = new Libraries((...command) => this.exchange(...command));
  }

  get mainThread(): Thread {
    const [main] = this.threads.values();
    if (!main) throw new UserError(`Rank ${this.number} has exited.`, 'Choose another rank.');
    return main;
  }

  /** The thread that caused the current stop, or else the main thread. */
  get currentThread(): Thread {
    return this.stoppedAt?.thread ?? this.mainThread;
  }

  frames(): Promise<Frame[]> {
    return this.currentThread.frames();
  }

  userFrame(): Promise<Frame> {
    return this.currentThread.userFrame();
  }

  /**
   * Sends a command about the whole process. It names the main thread, since gdb 13 may take `--thread-group`
   * to mean a thread of another inferior.
   */
  async exchange(operation: string, ...parameters: readonly string[]): Promise<MiReply> {
    return this.gdb.mi.exchange(`${operation} --thread ${this.mainThread.id}`, ...parameters);
  }

  dropVariables(): void {
    for (const name of this.variableObjects.splice(0)) void this.gdb.mi.attempt('-var-delete', name);
  }

  /** Resolves when none of its threads runs. */
  allStopped(): Promise<void> {
    return new Promise((resolve) => {
      this.awaitingStop.push(resolve);
      this.checkAllStopped();
    });
  }

  /** Aborts the function call that gdb is making in this rank, if there is one. */
  abandonCall(): void {
    this.gdb.machine.signal(this.pid, WAKE_SIGNAL);
  }

  handleEvent(name: string, fields: MiTuple): void {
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
    this.checkAllStopped();
  }

  /** Drops the rank's threads, once the process or its gdb has ended. */
  forget(): void {
    this.threads.clear();
    this.checkAllStopped();
  }

  private checkAllStopped(): void {
    if (this.awaitingStop.length === 0 || [...this.threads.values()].some(({ running }) => running)) return;
    for (const resolve of this.awaitingStop.splice(0)) resolve();
  }
}

/** Why a thread is shown as stopped. */
export interface Stop {
  readonly reason: 'step' | 'pause' | 'entry' | 'exception' | `${'' | 'function ' | 'data '}breakpoint`;
  readonly description?: string;
  readonly breakpoints?: readonly number[];
  /** The exception filter that caused the stop. The stack is then shown from the user's frame. */
  readonly filter?: string;
  readonly signal?: string;
  /** The breakpoint is on a function or its declarations, and stands for the start of its body. */
  readonly isAtEntry?: boolean;
}

export class Thread {
  running = true;
  stop: Stop | undefined;
  private innermost: Frame | undefined;
  private stack: Promise<Frame[]> | undefined;

  /** `id` is gdb's. */
  constructor(
    readonly rank: Rank,
    readonly id: number,
    /** How many threads of its rank came before it. */
    private readonly ordinal: number,
  ) {}

  get isMain(): boolean {
    return this.ordinal === 0;
  }

  get name(): string {
    return `rank ${this.rank.number}${this.isMain ? '' : ` · thread ${this.ordinal + 1}`}`;
  }

  noteRunning(): void {
    this.running = true;
    this.innermost = this.stack = this.stop = undefined;
  }

  noteStopped(frame: MiTuple): void {
    this.running = false;
    this.stack = undefined;
    this.innermost = text(frame, 'addr') ? new Frame(this, frame) : undefined;
  }

  /** Innermost first. */
  frames(): Promise<Frame[]> {
    return (this.stack ??= this.listFrames().then(async (frames) => {
      const { libraries } = this.rank;
      // gdb cannot unwind through a library that it has not read. Inside MPI_Init it is not even told of new
      // ones.
      const isKnown = ({ address, name }: Frame): boolean =>
        libraries.at(address)?.isRead ?? !name.startsWith('0x');
      if (frames.every(isKnown)) return frames;
      await libraries.readAll();
      return this.listFrames();
    }));
  }

  /** The innermost matching frame. The stack is not read if the top frame matches. */
  async findFrame(fits: (frame: Frame) => boolean): Promise<Frame | undefined> {
    return this.innermost && fits(this.innermost) ? this.innermost : (await this.frames()).find(fits);
  }

  async topFrame(): Promise<Frame> {
    return (await this.findFrame(() => true)) ?? new Frame(this, {});
  }

  /** The innermost frame in the user's code; else the innermost outside a library; else the top frame. */
  async userFrame(): Promise<Frame> {
    return (
      (await this.findFrame(({ isUserCode }) => isUserCode)) ??
      (await this.findFrame(({ inLibrary }) => !inLibrary)) ??
      this.topFrame()
    );
  }

  async depth(): Promise<number> {
    const { length } = await this.frames();
    if (length < MAX_FRAMES) return length;
    return Number(text(await this.rank.gdb.mi.send(`-stack-info-depth --thread ${this.id}`), 'depth'));
  }

  private async listFrames(): Promise<Frame[]> {
    const reply = await this.rank.gdb.mi.send(`-stack-list-frames --thread ${this.id} 0 ${MAX_FRAMES - 1}`);
    return tuples(reply, 'stack').map((fields) => new Frame(this, fields));
  }
}
