import { availableParallelism } from 'node:os';
import type { JobSnapshot } from '../../../core/job';

const MIN_PAUSE_MS = 500;
/** A deadlock takes two readings to prove, and is to be reported within 3 s. */
const MAX_PAUSE_MS = 1250;
/** On a full node, the processor time of the reader comes out of the job's. */
const SHARE_OF_A_CORE = 0.005;
const PAUSE_PER_AGE = 0.2;
/** A job that fills the cores is checked only this often: enough to keep ahead of the disk budget, and leave little for the end. */
const CHECKS_EVERY_MS = 30_000;

function hasSpareCore({ processes }: JobSnapshot): boolean {
  return processes.length < availableParallelism();
}

/** A rank's share of the budget is at least twice this part, so no history is about to be removed. */
export function mayChecksWait(snapshot: JobSnapshot): boolean {
  const { budget, processes } = snapshot;
  return !hasSpareCore(snapshot) && budget !== null && budget.used < budget.limit / (4 * processes.length);
}

/**
 * Chooses the pause between reads of a running job. A job that makes no progress is read most often: that
 * slows nothing, and it may be deadlocked.
 */
export class Pace {
  private readonly began = performance.now();
  private used = process.cpuUsage();
  private progress = 0;
  private checkedAt = 0;

  /** In milliseconds. */
  private get age(): number {
    return performance.now() - this.began;
  }

  /** If so, the caller runs them. */
  areChecksDue(snapshot: JobSnapshot): boolean {
    if (!hasSpareCore(snapshot) && this.age - this.checkedAt < CHECKS_EVERY_MS) return false;
    this.checkedAt = this.age;
    return true;
  }

  pauseAfter(snapshot: JobSnapshot | undefined): number {
    const { user, system } = process.cpuUsage(this.used);
    this.used = process.cpuUsage();
    const before = this.progress;
    this.progress = snapshot?.processes.reduce((sum, { progress }) => sum + progress, 0) ?? 0;
    const affordable = this.progress === before ? 0 : (user + system) / 1000 / SHARE_OF_A_CORE;
    return Math.max(MIN_PAUSE_MS, Math.min(affordable, this.age * PAUSE_PER_AGE, MAX_PAUSE_MS));
  }
}
