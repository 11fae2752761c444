import pLimit from 'p-limit';
import { groupBy } from '../../../core/collections';
import { hasEnded } from '../../../core/job';
import { titleOfProcesses } from '../../../core/launches';
import type { Recording } from '../../../core/recording';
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

  async merged(libraries: boolean): Promise<MergedStacks> {
    // One at a time, since a thread can have only one tracer.
    await this.mutex(() => this.readIfDue());
    return { roots: mergeStacks(this.last.stacks, libraries), problems: this.last.problems };
  }

  private async readIfDue(): Promise<void> {
    const living = this.recording.snapshot.processes.filter((process) => !hasEnded(process));
    const began = performance.now();
    if (began < this.due || living.length === 0) return;
    const all = await this.recording.stacks(living);
    const failures = groupBy(
      all.filter(({ failure }) => failure),
      ({ failure }) => failure,
    );
    this.last = {
      stacks: all.flatMap(({ process, threads }) => threads.map(({ frames }) => ({ process, frames }))),
      problems: [...failures].map(
        ([failure, alike]) => `${titleOfProcesses(alike.map(({ process }) => process))}: ${failure}`,
      ),
    };
    const now = performance.now();
    this.due = now + Math.max(MIN_PAUSE_MS, BACK_OFF * (now - began));
  }
}
