import pLimit from 'p-limit';
import { remember } from '../../../core/collections';
import { type Process, hasEnded } from '../../../core/job';
import { titleOfProcesses } from '../../../core/launches';
import type { Recording } from '../../../core/recording';
import { messageOf } from '../../../core/user-error';
import { mergeStacks, type RankStack } from '../stack-tree';
import type { MergedStacks } from '../views';

const MIN_PAUSE_MS = 2000;
/**
 * Reading a stack stops its thread briefly, so the pause after a sample is at least this many times the sample's
 * duration.
 */
const BACK_OFF = 5;

interface Sample {
  readonly stacks: readonly RankStack[];
  readonly problems: readonly string[];
}

/**
 * Reads the stacks of all live ranks, seldom enough not to slow the job. After the job ends, it keeps the last
 * sample.
 */
export class StackSampler {
  private last: Sample = { stacks: [], problems: [] };
  private due = 0;
  private readonly mutex = pLimit(1);

  constructor(private readonly recording: Recording) {}

  async merged(
    libraries: boolean,
    signal?: AbortSignal,
    report?: (fraction: number) => void,
  ): Promise<MergedStacks> {
    // One at a time, since a thread can have only one tracer.
    await this.mutex(() => this.readIfDue(signal, report));
    return { roots: mergeStacks(this.last.stacks, libraries), problems: this.last.problems };
  }

  private async readIfDue(signal?: AbortSignal, report?: (fraction: number) => void): Promise<void> {
    const living = this.recording.snapshot.processes.filter((process) => !hasEnded(process));
    const began = performance.now();
    if (began < this.due || living.length === 0) return;
    const stacks: RankStack[] = [];
    const failures = new Map<string, Process[]>();
    for (const [index, process] of living.entries()) {
      signal?.throwIfAborted();
      report?.(index / living.length);
      await this.recording.stacks(process).then(
        (threads) => stacks.push(...threads.map((frames) => ({ process, frames }))),
        (error: unknown) => remember(failures, messageOf(error), (): Process[] => []).push(process),
      );
    }
    this.last = {
      stacks,
      problems: [...failures].map(([failure, ranks]) => `${titleOfProcesses(ranks)}: ${failure}`),
    };
    const now = performance.now();
    this.due = now + Math.max(MIN_PAUSE_MS, BACK_OFF * (now - began));
  }
}
