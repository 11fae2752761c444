import { availableParallelism } from 'node:os';
import type { JobSnapshot } from '../../../core/job';
import type { Recording } from '../../../core/recording';
import { standingDeadlocks } from '../../hangs';

const MIN_PAUSE_MS = 500;
/** A deadlock takes two readings to prove, and is to be reported within 3 s. */
const MAX_PAUSE_MS = 1250;
/** On a full node, the processor time of the reader comes out of the job's. */
const SHARE_OF_A_CORE = 0.005;
const PAUSE_PER_AGE = 0.2;
/** A job that fills the cores is checked only this often: enough to keep ahead of the disk budget, and leave little for the end. */
const CHECKS_EVERY_MS = 30_000;
/** Well below the time after which a reader no longer trusts itself to tell when a process died. */
const MAX_UNREAD_MS = 5000;

function hasSpareCore({ processes }: JobSnapshot): boolean {
  return processes.length < availableParallelism();
}

function haveAllMoved(before: readonly number[], now: readonly number[]): boolean {
  return now.length > 0 && now.length === before.length && now.every((moves, rank) => moves !== before[rank]);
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
  /** By the counts just before the last read, which polls and queries do not raise. */
  private standsStill = false;

  /** `sleep` rejects once the job has ended. */
  constructor(private readonly sleep: (milliseconds: number) => Promise<void>) {}

  /** In milliseconds. */
  private get age(): number {
    return performance.now() - this.began;
  }

  private get longestPause(): number {
    return Math.max(MIN_PAUSE_MS, Math.min(this.age * PAUSE_PER_AGE, MAX_PAUSE_MS));
  }

  private mayPutOffChecks(snapshot: JobSnapshot): boolean {
    return !hasSpareCore(snapshot) && this.age - this.checkedAt < CHECKS_EVERY_MS;
  }

  /**
   * Waits until the job is to be read again. While every rank of a full node moves, only their counts are
   * compared. That is done twice in each pause, so a rank that stops is still read within one.
   */
  async untilNextRead(recording: Recording | undefined): Promise<void> {
    const { progress } = this;
    const pause = this.pauseAfter(recording?.snapshot);
    // A hang that has been told of is to be withdrawn as soon as its ranks move.
    const hasHung = recording && recording.stalls.length + standingDeadlocks(recording).length > 0;
    if (!recording || hasHung || this.progress === progress || !this.mayPutOffChecks(recording.snapshot))
      return this.sleep(pause);
    const latest = this.age + MAX_UNREAD_MS;
    const countAfter = async (milliseconds: number): Promise<readonly number[]> => {
      await this.sleep(milliseconds);
      return recording.countMoves().catch(() => []);
    };
    let before = await countAfter(pause / 2);
    let now = await countAfter(pause / 2);
    while (haveAllMoved(before, now) && this.age < latest && this.mayPutOffChecks(recording.snapshot))
      [before, now] = [now, await countAfter(this.longestPause / 2)];
    this.standsStill = now.length > 0 && now.every((moves, rank) => moves === before[rank]);
  }

  /** If so, the caller runs them. */
  areChecksDue(snapshot: JobSnapshot): boolean {
    if (this.mayPutOffChecks(snapshot)) return false;
    this.checkedAt = this.age;
    return true;
  }

  pauseAfter(snapshot: JobSnapshot | undefined): number {
    const { user, system } = process.cpuUsage(this.used);
    this.used = process.cpuUsage();
    const before = this.progress;
    this.progress = snapshot?.processes.reduce((sum, { progress }) => sum + progress, 0) ?? 0;
    const affordable =
      this.progress === before || this.standsStill ? 0 : (user + system) / 1000 / SHARE_OF_A_CORE;
    this.standsStill = false;
    return Math.max(MIN_PAUSE_MS, Math.min(affordable, this.longestPause));
  }
}
