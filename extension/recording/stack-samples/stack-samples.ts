import { remember } from '../../core/collections';
import type { StackFrame } from '../../core/source';
import { hasEnded, type Process } from '../../core/job';
import type { NamedProcess } from '../../core/launches';
import type { ProcessStacks, StackSample, ThreadStack } from '../../core/stack-sample';
import { keyOfProcess } from '../ends-file';
import { describeStack } from '../stacks';
import type { SymbolStore } from '../symbols';
import type { RawStacks } from './raw-stacks';
import { readRawStacks } from './read-stacks';
import { appendSample, readSamples } from './stacks-file';

const LIVE_MILLISECONDS = 10_000;
/** A job that is to be stopped waits for this. */
const KEEPING_MILLISECONDS = 1500;

/** The stacks of a recording's job, live and stored. */
export class StackSamples {
  constructor(
    private readonly directory: string,
    private readonly symbols: SymbolStore,
  ) {}

  async read(processes: readonly Process[]): Promise<ProcessStacks[]> {
    const found = await readRawStacks(processes, this.directory, LIVE_MILLISECONDS);
    return this.describe([...found].map(([process, stacks]) => ({ process, ...stacks })));
  }

  async keep(processes: readonly Process[], activities?: ReadonlyMap<Process, string>): Promise<void> {
    const unixMilliseconds = Date.now();
    const living = processes.filter((process) => !hasEnded(process));
    const found = await readRawStacks(living, this.directory, KEEPING_MILLISECONDS);
    const entries = processes.map((process) => ({
      ...{ host: process.host, pid: process.pid, rank: process.rank, activity: activities?.get(process) },
      ...(found.get(process) ?? { threads: [] }),
    }));
    if (entries.length > 0) await appendSample(this.directory, { unixMilliseconds, processes: entries });
    // Nobody waits for this. It stores the source lines while the binaries are still those that ran.
    void this.symbols.resolve(entries.flatMap(({ threads }) => threads.map(({ frames }) => frames)));
  }

  async stored(known: readonly NamedProcess[]): Promise<{ samples: StackSample[]; damaged: boolean }> {
    const { samples, damaged } = await readSamples(this.directory);
    const byKey = new Map(known.map((process) => [keyOfProcess(process), process]));
    const described: StackSample[] = [];
    for (const { unixMilliseconds, processes } of samples) {
      const stacks = processes.map(({ host, pid, rank, ...rest }) => ({
        process: byKey.get(keyOfProcess({ host, pid, rank })) ?? { host, pid, rank, world: 0, mpi: null },
        ...rest,
      }));
      described.push({ unixMilliseconds, stacks: await this.describe(stacks) });
    }
    return { samples: described, damaged };
  }

  private async describe(
    all: readonly (RawStacks & Pick<ProcessStacks, 'process' | 'activity'>)[],
  ): Promise<ProcessStacks[]> {
    const alike = new Map<string, Promise<StackFrame[]>>();
    const described: ProcessStacks[] = [];
    for (const { process, threads: raw, failure, activity } of all) {
      const threads: ThreadStack[] = [];
      for (const thread of raw) {
        const key = JSON.stringify(thread.frames);
        threads.push({
          ...thread,
          frames: await remember(alike, key, () => describeStack(thread.frames, this.symbols)),
        });
      }
      described.push({ process, threads, failure, activity });
    }
    return described;
  }
}
