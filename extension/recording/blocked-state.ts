import type { Process } from '../core/job';
import type { BlockedState } from '../core/waiting';
import type { RawProcess } from './addon';
import type { MetadataOf } from './metadata/schemas';
import { readThreads, type ThreadReading } from './threads';

const QUIET_MILLISECONDS = 900;
const LASTING_SECONDS = 0.2;
/** Enough processor time for an MPI library to notice any message that has arrived. */
const CPU_SECONDS = 0.03;

/** Below QUIET_MILLISECONDS, so that the periods in which the ranks were seen blocked overlap. */
const MAX_RELAYED_SAMPLE_AGE_MILLISECONDS = 750;

export interface ThreadSample {
  /** In milliseconds; since 1970 if it came through a relay. */
  readonly time: number;
  readonly relayed?: true;
  readonly threads: ReadonlyMap<number, ThreadReading>;
}

interface Watched {
  readonly process: Process;
  readonly signature: string;
  first?: ThreadSample;
  latest?: ThreadSample;
  threaded?: boolean;
}

/**
 * Finds the processes that stay in one call although nothing keeps them from running. Each thread sample
 * lies between two readings of the same call, so all blocked processes were in their calls at one moment.
 */
export class BlockedStateTracker {
  private readonly watched = new Map<number, Watched>();

  constructor(private readonly sampleThreads: (process: Process) => Promise<ThreadSample | null>) {}

  /** Call it just before the recording is read. */
  async inspect(): Promise<void> {
    for (const watched of this.watched.values()) if (watched.first) await this.sample(watched);
  }

  /** Call it just after the recording is read, to begin sampling calls that have lasted a while. `now` is in seconds of the job. */
  async inspectNew(now: number): Promise<void> {
    for (const watched of this.watched.values()) {
      const lasting = watched.process.currentCalls.every(
        ({ since }) => now - (since ?? now) > LASTING_SECONDS,
      );
      if (lasting && !watched.first) await this.sample(watched);
    }
  }

  stateOf(
    process: Process,
    threadLevel: MetadataOf<'mpi.threads'> | undefined,
    raw: RawProcess,
  ): BlockedState {
    if (raw.threads.some(({ attributeCallbacks }) => attributeCallbacks > 0)) return 'callback';
    const seen = this.stateByThreads(process, threadLevel, raw.threads.length);
    if (seen !== 'blocked' && seen !== 'unproven') return seen;
    const timed = process.currentCalls.some(
      ({ since }) => (raw.timersEnd ?? -Infinity) > (since ?? Infinity),
    );
    if (timed) return 'timer';
    return process.currentCalls.length > 0 && process.metadata.about('mpi.unseen').length > 0
      ? 'unknown-call'
      : seen;
  }

  private stateByThreads(
    process: Process,
    threadLevel: MetadataOf<'mpi.threads'> | undefined,
    callingThreads: number,
  ): BlockedState {
    const { id, state, currentCalls, progress } = process;
    const blocked = currentCalls.filter(({ polling, since }) => !polling && since !== null);
    const signature = [progress, ...blocked.map(({ threadId }) => threadId)].join();
    const watched = this.watched.get(id);
    if (watched?.signature !== signature || state !== 'in-call') {
      if (state === 'in-call' && blocked.length > 0) this.watched.set(id, { process, signature });
      else this.watched.delete(id);
      return 'unproven';
    }
    const { first, latest } = watched;
    if (!first || !latest) return 'unproven';
    if (isPaused(latest.threads)) return 'paused';
    if (latest.relayed && Date.now() - latest.time > MAX_RELAYED_SAMPLE_AGE_MILLISECONDS) return 'unproven';
    if (latest.time - first.time < QUIET_MILLISECONDS) return watched.threaded ? 'threaded' : 'unproven';
    const inCall = new Set(blocked.map(({ threadId }) => threadId));
    if (
      ![...inCall].every((thread) =>
        couldHaveProgressed(first.threads.get(thread), latest.threads.get(thread)),
      )
    ) {
      return 'unproven';
    }
    // Programs that ask for one thread and call from several are common enough to allow for.
    if (threadLevel?.anyMayCall === false && callingThreads === 1) return 'blocked';
    const others = [...latest.threads].filter(
      ([thread]) => !inCall.has(thread) && !threadLevel?.library.includes(thread),
    );
    const idle = others.every(([thread, { parked }]) => parked && first.threads.get(thread)?.parked);
    // The next comparison starts from this sample, so that a pool of workers that has since gone to sleep counts.
    if (!idle) watched.first = latest;
    watched.threaded = !idle;
    return idle ? 'blocked' : 'threaded';
  }

  private async sample(watched: Watched): Promise<void> {
    const { first } = watched;
    const latest = (watched.latest = (await this.sampleThreads(watched.process)) ?? undefined);
    if (!first || !latest || isPaused(latest.threads) || isPaused(first.threads)) watched.first = latest;
  }
}

export async function sampleLocalThreads(process: Process): Promise<ThreadSample | null> {
  const threads = await readThreads(process);
  return threads && { time: performance.now(), threads };
}

function isPaused(threads: ReadonlyMap<number, ThreadReading>): boolean {
  return [...threads.values()].some(({ state }) => state === 'T' || state === 't');
}

function couldHaveProgressed(before: ThreadReading | undefined, now: ThreadReading | undefined): boolean {
  if (!before || !now || now.state === 'D') return false;
  return now.cpuSeconds - before.cpuSeconds >= CPU_SECONDS || (before.state === 'S' && now.state === 'S');
}
