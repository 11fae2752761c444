import { isDeepStrictEqual } from 'node:util';
import type { SourceLocation } from '../../../core/source';
import { isBeforeBody } from './fortran-entry';
import type { Frame } from './frame';
import type { Stop, Thread } from './rank';

export type StepKind = 'next' | 'step' | 'finish';

/**
 * One step of one thread. It may take gdb several commands: out of MPI or the probe first, and onwards after a
 * log point on the way. Each method gives the next command, or nothing when the step is complete.
 */
export class Step {
  /** What to report when the step is complete. */
  stop: Stop = { reason: 'step' };
  private line: SourceLocation | null = null;
  private depth = 0;
  private returning = false;
  private cancelled = false;
  /** The Fortran procedure whose first statement the step is on its way to. */
  private entering: string | undefined;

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

  /** Instead of `begin`, for a breakpoint at the entry of a Fortran procedure. */
  async beginAtEntry(stop: Stop): Promise<string | undefined> {
    const frame = await this.thread.topFrame();
    this.stop = stop;
    return this.toBody(frame, frame.name);
  }

  /** Lets the thread run on, wherever the last command ends. */
  cancel(): void {
    this.cancelled = true;
  }

  /** Called when the last command has completed. */
  async arrived(): Promise<string | undefined> {
    if (this.cancelled) return this.runOn();
    const frame = await this.thread.topFrame();
    if (frame.inLibrary) return this.leaveLibrary();
    if (this.entering !== undefined) return this.toBody(frame, this.entering);
    if (this.returning) return this.finishLine(frame);
    const hasEntered = this.kind === 'step' && frame.isFortran && (await this.thread.depth()) > this.depth;
    return hasEntered ? this.toBody(frame, frame.name) : undefined;
  }

  /**
   * Called when the last command was interrupted by something that should not stop the step, such as a log
   * point.
   */
  async interrupted(): Promise<string | undefined> {
    if (this.cancelled || this.entering !== undefined) return this.arrived();
    const frame = await this.thread.topFrame();
    const excess = (await this.thread.depth()) - this.depth + (this.kind === 'finish' ? 1 : 0);
    if (excess > 0 && this.kind === 'step') return frame.inLibrary ? this.leaveLibrary() : undefined;
    if (excess > 0) return this.returnTo(excess);
    return excess === 0 ? this.finishLine(frame) : undefined;
  }

  private async toBody({ name, location }: Frame, procedure: string): Promise<string | undefined> {
    this.entering = procedure;
    return name === procedure && (await isBeforeBody(location))
      ? `-exec-next --thread ${this.thread.id}`
      : undefined;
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
