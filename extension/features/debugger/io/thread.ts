import { Frame } from './frame';
import { type MiTuple, text, tuples } from './mi/values';
import type { Rank } from './rank';

export const MOST_FRAMES = 1000;

/** Why a thread is shown as stopped. */
export interface Stop {
  readonly reason: 'step' | 'pause' | 'entry' | 'exception' | `${'' | 'function ' | 'data '}breakpoint`;
  readonly description?: string;
  readonly breakpoints?: readonly number[];
  /** The exception filter that it met. Its stack is then shown from the user's frame. */
  readonly filter?: string;
  readonly signal?: string;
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
      // gdb cannot unwind through a library that it has not read, or inside MPI_Init not even heard of.
      const isKnown = ({ address, name }: Frame): boolean =>
        libraries.at(address)?.isRead ?? !name.startsWith('0x');
      if (frames.every(isKnown)) return frames;
      await libraries.readAll();
      return this.listFrames();
    }));
  }

  /** The innermost that fits. The stack is not read if that is the one where the thread stopped. */
  async findFrame(fits: (frame: Frame) => boolean): Promise<Frame | undefined> {
    return this.innermost && fits(this.innermost) ? this.innermost : (await this.frames()).find(fits);
  }

  async topFrame(): Promise<Frame> {
    return (await this.findFrame(() => true)) ?? new Frame(this, {});
  }

  /** The innermost line of the user's, or the nearest thing to one. */
  async userFrame(): Promise<Frame> {
    return (
      (await this.findFrame(({ isUsers }) => isUsers)) ??
      (await this.findFrame(({ inLibrary }) => !inLibrary)) ??
      this.topFrame()
    );
  }

  async depth(): Promise<number> {
    const { length } = await this.frames();
    if (length < MOST_FRAMES) return length;
    return Number(text(await this.rank.gdb.mi.send(`-stack-info-depth --thread ${this.id}`), 'depth'));
  }

  private async listFrames(): Promise<Frame[]> {
    const reply = await this.rank.gdb.mi.send(`-stack-list-frames --thread ${this.id} 0 ${MOST_FRAMES - 1}`);
    return tuples(reply, 'stack').map((fields) => new Frame(this, fields));
  }
}
