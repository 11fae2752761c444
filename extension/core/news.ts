import type { JobSnapshot } from './job';

/** While no rank moves, only clocks change in the views. */
const QUIET_PAUSE_MS = 500;

/**
 * Tells which snapshots of a running job are worth drawing: each in which a rank has begun or ended a call, and
 * otherwise two a second. A job that hangs, computes or is stopped in the debugger then costs the editor little.
 */
export class News {
  private standing = '';
  private toldAt = -Infinity;

  /** `now` is in milliseconds. */
  isIn({ phase, processes }: JobSnapshot, now: number): boolean {
    const ranks = processes.map(({ state, progress, currentCalls }) => [
      state,
      progress,
      currentCalls.length,
    ]);
    const standing = `${phase} ${ranks.join()}`;
    if (standing === this.standing && now - this.toldAt < QUIET_PAUSE_MS) return false;
    this.standing = standing;
    this.toldAt = now;
    return true;
  }
}
