import { isDeepStrictEqual } from 'node:util';
import type { SourceLocation } from '../../../core/source';
import type { Frame } from './frame';
import type { Thread } from './rank';

export type StepKind = 'next' | 'step' | 'finish';

/**
 * One step of one thread. It may take gdb several commands: out of MPI or the probe first, and onwards after a
 * log point on the way. Each method gives the next command, or nothing when the step is complete.
 */
export class Step {
  private line: SourceLocation | null = null;
  private depth = 0;
  private returning = false;

  constructor(
    readonly thread: Thread,
    private readonly kind: StepKind,
  ) {}

  async begin(): Promise<string> {
    const { thread, kind } = this;
    const origin = thread.stop?.filter
      ? await thread.userFrame()
      : ((await thread.findFrame(isSteppable)) ?? (await thread.topFrame()));
    this.line = origin.location;
    this.depth = (await thread.depth()) - origin.level;
    if (kind !== 'finish') return origin.level > 0 ? this.returnTo(origin.level) : this.onwards();
    const isOutermost = (await thread.frames()).length <= origin.level + 1;
    return isOutermost ? this.runOn() : this.returnTo(origin.level + 1);
  }

  /** Called when the last command has completed. */
  async arrived(): Promise<string | undefined> {
    const frame = await this.thread.topFrame();
    if (frame.inLibrary) return this.leaveLibrary();
    return this.returning ? this.finishLine(frame) : undefined;
  }

  /**
   * Called when the last command was interrupted by something that should not stop the step, such as a log
   * point.
   */
  async interrupted(): Promise<string | undefined> {
    const frame = await this.thread.topFrame();
    const excess = (await this.thread.depth()) - this.depth + (this.kind === 'finish' ? 1 : 0);
    if (excess > 0 && this.kind === 'step') return frame.inLibrary ? this.leaveLibrary() : undefined;
    if (excess > 0) return this.returnTo(excess);
    return excess === 0 ? this.finishLine(frame) : undefined;
  }

  private async leaveLibrary(): Promise<string> {
    const caller = await this.thread.findFrame(({ inLibrary }) => !inLibrary);
    // Past the end of `main` or of a thread there is no caller to stop in.
    return caller && caller.name !== '_start' ? this.returnTo(caller.level) : this.runOn();
  }

  private finishLine({ location }: Frame): string | undefined {
    return this.kind !== 'finish' && location && isDeepStrictEqual(location, this.line)
      ? this.onwards()
      : undefined;
  }

  private onwards(): string {
    this.returning = false;
    return `-exec-${this.kind} --thread ${this.thread.id}`;
  }

  private returnTo(level: number): string {
    this.returning = true;
    return `-exec-finish --thread ${this.thread.id} --frame ${level - 1}`;
  }

  private runOn(): string {
    return `-exec-continue --thread ${this.thread.id}`;
  }
}

function isSteppable({ inLibrary, location }: Frame): boolean {
  return !inLibrary && location !== null;
}
