import type { Process } from '../core/job';
import type { Standstill } from '../core/waiting';
import type { RawProcess } from './addon';
import type { FactOf } from './facts/schemas';
import { readThreads, type ThreadReading } from './threads';

const QUIET_MILLISECONDS = 900;
const LASTING_SECONDS = 0.2;
/** Enough for a library to notice whatever has arrived. */
const CPU_SECONDS = 0.03;

/** Below QUIET_MILLISECONDS, so that the spells in which the ranks were seen to stand still share a moment. */
const OLDEST_RELAYED_LOOK_MILLISECONDS = 750;

export interface Look {
  /** In milliseconds; since 1970 if it came through a relay. */
  readonly time: number;
  readonly relayed?: true;
  readonly threads: ReadonlyMap<number, ThreadReading>;
}

interface Watched {
  readonly process: Process;
  readonly signature: string;
  first?: Look;
  latest?: Look;
  threaded?: boolean;
}

/**
 * Finds the processes that stay in one call although nothing keeps them from running. Each look at the threads
 * lies between two readings of the same call, so all settled processes were in their calls at one moment.
 */
export class StandstillWatch {
  private readonly watched = new Map<number, Watched>();

  constructor(private readonly lookAt: (process: Process) => Promise<Look | null>) {}

  /** Call it just before the recording is read. */
  async inspect(): Promise<void> {
    for (const watched of this.watched.values()) if (watched.first) await this.look(watched);
  }

  /** Call it just after, to start on calls that have already lasted. `now` is in seconds of the job. */
  async inspectNew(now: number): Promise<void> {
    for (const watched of this.watched.values()) {
      const lasting = watched.process.currentCalls.every(
        ({ since }) => now - (since ?? now) > LASTING_SECONDS,
      );
      if (lasting && !watched.first) await this.look(watched);
    }
  }

  judge(process: Process, census: FactOf<'mpi.threads'> | undefined, raw: RawProcess): Standstill {
    if (raw.threads.some(({ attributeCallbacks }) => attributeCallbacks > 0)) return 'callback';
    const seen = this.judgeThreads(process, census, raw.threads.length);
    if (seen !== 'settled' && seen !== 'unproven') return seen;
    const timed = process.currentCalls.some(
      ({ since }) => (raw.timersEnd ?? -Infinity) > (since ?? Infinity),
    );
    if (timed) return 'timer';
    return process.currentCalls.length > 0 && process.facts.about('mpi.unseen').length > 0
      ? 'unknown-call'
      : seen;
  }

  private judgeThreads(
    process: Process,
    census: FactOf<'mpi.threads'> | undefined,
    callingThreads: number,
  ): Standstill {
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
    if (latest.relayed && Date.now() - latest.time > OLDEST_RELAYED_LOOK_MILLISECONDS) return 'unproven';
    if (latest.time - first.time < QUIET_MILLISECONDS) return watched.threaded ? 'threaded' : 'unproven';
    const inCall = new Set(blocked.map(({ threadId }) => threadId));
    if (![...inCall].every((thread) => hadItsChance(first.threads.get(thread), latest.threads.get(thread)))) {
      return 'unproven';
    }
    // Programs that ask for one thread and call from several are common enough to allow for.
    if (census?.anyMayCall === false && callingThreads === 1) return 'settled';
    const others = [...latest.threads].filter(
      ([thread]) => !inCall.has(thread) && !census?.library.includes(thread),
    );
    const idle = others.every(([thread, { parked }]) => parked && first.threads.get(thread)?.parked);
    // The next verdict starts from here, so that a pool of workers that has since gone to sleep counts.
    if (!idle) watched.first = latest;
    watched.threaded = !idle;
    return idle ? 'settled' : 'threaded';
  }

  private async look(watched: Watched): Promise<void> {
    const { first } = watched;
    const latest = (watched.latest = (await this.lookAt(watched.process)) ?? undefined);
    if (!first || !latest || isPaused(latest.threads) || isPaused(first.threads)) watched.first = latest;
  }
}

export async function lookHere(process: Process): Promise<Look | null> {
  const threads = await readThreads(process);
  return threads && { time: performance.now(), threads };
}

function isPaused(threads: ReadonlyMap<number, ThreadReading>): boolean {
  return [...threads.values()].some(({ state }) => state === 'T' || state === 't');
}

function hadItsChance(before: ThreadReading | undefined, now: ThreadReading | undefined): boolean {
  if (!before || !now || now.state === 'D') return false;
  return now.cpuSeconds - before.cpuSeconds >= CPU_SECONDS || (before.state === 'S' && now.state === 'S');
}
