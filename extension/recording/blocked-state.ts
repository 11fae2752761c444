import { usesFile } from '../core/calls';
import type { Process } from '../core/job';
import type { BlockedState } from '../core/waiting';
import type { RawProcess } from './addon';
import type { MetadataOf } from './metadata/schemas';
import { readThreads, type ThreadReading } from './threads';

const QUIET_MILLISECONDS = 900;
const LASTING_SECONDS = 0.2;
/** Enough processor time for an MPI library to notice any message that has arrived. */
const CPU_SECONDS = 0.03;
/** A thread that spins and yields its core runs for less than this before it has had that time outside the kernel. */
const KERNEL_SECONDS = 0.5;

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
  /** What the last comparison gave, if the next starts afresh from its later sample. */
  verdict?: BlockedState;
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
    if (latest.time - first.time < QUIET_MILLISECONDS) return watched.verdict ?? 'unproven';
    const inCall = new Set(blocked.map(({ threadId }) => threadId));
    const conclude = (verdict: BlockedState): BlockedState => {
      watched.first = latest;
      return (watched.verdict = verdict);
    };
    // A library may write one rank's part of a collective without the others, and a file system may take any time.
    const onFile = usesFile(process);
    if (onFile && mayDoFileIo(inCall, first, latest)) return conclude('file-io');
    const each = (test: (before?: ThreadReading, now?: ThreadReading) => boolean): boolean =>
      [...inCall].every((thread) => test(first.threads.get(thread), latest.threads.get(thread)));
    // On a crowded node the next verdict takes a while, and all ranks must be known to be blocked at once.
    if (onFile && !each(hasSpun)) return (each(hasHardlyRun) && watched.verdict) || 'unproven';
    if (!onFile && !each(couldHaveProgressed)) return 'unproven';
    // Programs that ask for one thread and call from several are common enough to allow for.
    // On a file, other threads count in any case, since they may do the library's asynchronous I/O.
    if (threadLevel?.anyMayCall === false && callingThreads === 1 && !onFile) return 'blocked';
    const others = [...latest.threads].filter(
      ([thread]) => !inCall.has(thread) && !threadLevel?.library.includes(thread),
    );
    const idle = others.every(([thread, { parked }]) => parked && first.threads.get(thread)?.parked);
    // The next comparison starts from this sample, so that a pool of workers that has since gone to sleep counts.
    if (!idle) return conclude('threaded');
    if (onFile) return conclude('blocked');
    watched.verdict = undefined;
    return 'blocked';
  }

  private async sample(watched: Watched): Promise<void> {
    const { first } = watched;
    const latest = (watched.latest = (await this.sampleThreads(watched.process)) ?? undefined);
    if (first && latest && !isPaused(latest.threads) && !isPaused(first.threads)) return;
    watched.first = latest;
    watched.verdict = undefined;
  }
}

export async function sampleLocalThreads(process: Process): Promise<ThreadSample | null> {
  const threads = await readThreads(process);
  return threads && { time: performance.now(), threads };
}

export function isPaused(threads: ReadonlyMap<number, ThreadReading>): boolean {
  return [...threads.values()].some(({ state }) => state === 'T' || state === 't');
}

function mayDoFileIo(inCall: ReadonlySet<number>, first: ThreadSample, latest: ThreadSample): boolean {
  const bytesOf = ({ threads }: ThreadSample): number =>
    [...threads.values()].reduce((sum, { ioBytes }) => sum + ioBytes, 0);
  return (
    bytesOf(first) !== bytesOf(latest) ||
    [...inCall].some((thread) => latest.threads.get(thread)?.state !== 'R')
  );
}

/** Time in the kernel does not count, since one read or write may take long. */
function hasSpun(before: ThreadReading | undefined, now: ThreadReading | undefined): boolean {
  return before !== undefined && now !== undefined && now.userSeconds - before.userSeconds >= CPU_SECONDS;
}

function hasHardlyRun(before: ThreadReading | undefined, now: ThreadReading | undefined): boolean {
  return before !== undefined && now !== undefined && now.cpuSeconds - before.cpuSeconds < KERNEL_SECONDS;
}

export function couldHaveProgressed(
  before: ThreadReading | undefined,
  now: ThreadReading | undefined,
): boolean {
  if (!before || !now || now.state === 'D') return false;
  return now.cpuSeconds - before.cpuSeconds >= CPU_SECONDS || (before.state === 'S' && now.state === 'S');
}
