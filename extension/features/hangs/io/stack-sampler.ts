import pLimit from 'p-limit';
import type { DebuggedStacks, RankStatus } from '../../../core/debugging';
import { hasEnded } from '../../../core/job';
import { titleOfProcesses } from '../../../core/launches';
import type { Recording } from '../../../core/recording';
import { mainThreadOf } from '../../../core/stack-sample';
import { mergeStacks } from '../stack-tree';
import { whereRanksWere } from '../stacks/at-stop';
import { currentStacks, type JobStacks } from '../stacks/last-stacks';
import { describeMovements, describeSampling, findMovements } from '../stacks/movement';
import type { MergedStacks, StackNode } from '../views';

const MIN_PAUSE_MS = 2000;
/**
 * Reading a stack stops its thread briefly, so the pause after a sample is at least this many times the sample's
 * duration.
 */
const BACK_OFF = 5;

interface Debugging {
  readonly ranks: readonly RankStatus[];
  readonly readStacks: () => Promise<readonly DebuggedStacks[]>;
}

/**
 * Reads the stacks of all live ranks, seldom enough not to slow the job. Of a job that has ended it gives the stored
 * stacks or, if there are none, the last that it read.
 */
export class StackSampler {
  private last: JobStacks = { stacks: [], problems: [], samples: [] };
  private lastIsLive = false;
  private due = 0;
  private lastDebugged: readonly RankStatus[] | undefined;
  private readonly mutex = pLimit(1);

  /** `debugging` gives the job's debug session, while it has one. */
  constructor(
    private readonly recording: Recording,
    private readonly debugging: () => Debugging | null = () => null,
  ) {}

  async merged(libraries: boolean): Promise<MergedStacks> {
    // One at a time, since a thread can have only one tracer.
    await this.mutex(() => this.readIfDue());
    const { stacks, problems } = this.last;
    const treeOf = (main: boolean): StackNode[] =>
      mergeStacks(
        stacks.flatMap(({ process, threads }) =>
          threads
            .filter(({ id }) => (id === process.pid) === main)
            .map(({ frames }) => ({ process, frames })),
        ),
        libraries,
      );
    const cut = stacks.filter((one) => mainThreadOf(one)?.cut).map(({ process }) => process);
    return {
      roots: treeOf(true),
      otherThreads: treeOf(false),
      problems: [
        ...problems,
        ...(cut.length > 0 ? [`${titleOfProcesses(cut)}: The outer frames cannot be read.`] : []),
      ],
      ...this.explain(),
    };
  }

  private explain(): Pick<MergedStacks, 'caption' | 'summary'> {
    const { snapshot } = this.recording;
    const { samples } = this.last;
    if (this.debugging()) return { caption: null, summary: [] };
    if (snapshot.description.attached) {
      const caption = `${describeSampling(samples)}. The job was left running; the tree shows the last sample.`;
      return { caption, summary: describeMovements(findMovements(samples)) };
    }
    if (snapshot.phase === 'running') return { caption: null, summary: [] };
    if (this.lastIsLive)
      return { caption: 'The job has ended; these are the last stacks that were read.', summary: [] };
    const summary = whereRanksWere(snapshot, this.last).map((line) => line.replace(/^rank/, 'Rank'));
    return { caption: 'The job has ended; this is where its ranks were.', summary };
  }

  private async readIfDue(): Promise<void> {
    const began = performance.now();
    const debugging = this.debugging();
    const isLive = debugging !== null || !this.recording.snapshot.processes.every(hasEnded);
    // A step shows at once, since stopped ranks are not slowed by being read.
    const hasMoved =
      debugging?.ranks !== this.lastDebugged && debugging?.ranks.every(({ state }) => state !== 'running');
    if (isLive && began < this.due && !hasMoved) return;
    this.lastDebugged = debugging?.ranks;
    const found = await currentStacks(this.recording, await debugging?.readStacks().catch(() => []));
    if (isLive || !this.lastIsLive || found.stacks.some(({ threads }) => threads.length > 0)) {
      this.last = found;
      this.lastIsLive = isLive;
    }
    const now = performance.now();
    if (isLive) this.due = now + Math.max(MIN_PAUSE_MS, BACK_OFF * (now - began));
  }
}
