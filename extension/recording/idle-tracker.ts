import type { CallSite } from '../core/call-site';
import { callOf } from '../core/calls';
import { isPoll, movesOf } from '../core/idle';
import type { CurrentCall, Idle, Process } from '../core/job';
import type { BlockedState } from '../core/waiting';
import { type RawCounter, readCounters, readPastCalls } from '../generated/rows';
import type { RawProcess } from './addon';
import { couldHaveProgressed, isPaused, type ThreadSample } from './blocked-state';
import { toPeer, toTag } from './calls';
import type { ProcessMetadata } from './metadata/process-metadata';
import type { ThreadReading } from './threads';

const WINDOW_SECONDS = 3;
const MIN_READINGS = 3;
const READING_PAUSE_SECONDS = 0.4;
const UNPROVABLE: readonly BlockedState[] = ['threaded', 'timer', 'unknown-call'];

// A loop that does nothing but poll uses less processor time than this for each poll.
/** In all, where the library yields the core or the loop sleeps. */
const SECONDS_PER_POLL = 50e-6;
/** Outside MPI, where the loop does not sleep. An interpreted loop needs this much. */
const SECONDS_BETWEEN_POLLS = 3e-6;
/** Outside the kernel, where the thread shares its core, so that its time in MPI says nothing. */
const USER_SECONDS_PER_POLL = 10e-6;
/** The share of a core that a thread may use and still count as asleep. */
const SLEEPER_SHARE = 0.03;

/** One thread's polls at one site and for one peer. */
interface PollCounter extends RawCounter {
  readonly threadId: number;
  readonly at: CallSite;
}

interface Reading {
  /** In seconds since the job started. */
  readonly now: number;
  readonly sample: ThreadSample;
  readonly polls: ReadonlyMap<string, PollCounter>;
}

interface Watched {
  readonly moves: number;
  readonly since: number;
  readonly pollsBefore: number;
  readonly readings: Reading[];
  /** The latest communicator and tag seen of each poll counter. */
  readonly envelopes: Map<string, { readonly communicator: number; readonly tag: number }>;
  verdict?: Idle | false;
  /** The last verdict that could be given. */
  wasIdle?: boolean;
}

/** Tells a process that only polls or waits from one that computes meanwhile, by the processor time of its threads. */
export class IdleTracker {
  private readonly watched = new Map<number, Watched>();

  constructor(private readonly sampleThreads: (process: Process) => Promise<ThreadSample | null>) {}

  /** Call it at each refresh. `now` is in seconds since the job started. */
  async judge(
    process: Process,
    raw: RawProcess,
    metadata: ProcessMetadata,
    now: number,
  ): Promise<Process['idle']> {
    const { id, state, blockedState } = process;
    const hasPolled = raw.threads.some(({ lastPollTime }) => now - lastPollTime < WINDOW_SECONDS);
    const mayStall = hasPolled
      ? !['file-io', 'callback'].includes(blockedState)
      : UNPROVABLE.includes(blockedState);
    const watched = this.watched.get(id);
    // Polls also cease when a debugger stops the process, which only its threads can tell.
    const hasCeased = watched?.wasIdle === true && state === 'running';
    if (!(mayStall || hasCeased) || (state !== 'running' && state !== 'in-call')) {
      this.watched.delete(id);
      return state === 'running' ? false : undefined;
    }
    const moves = movesOf(process);
    if (watched?.moves !== moves) {
      const pollsBefore = countPolls(pollCountersOf(raw, metadata).values());
      this.watched.set(id, { moves, since: now, pollsBefore, readings: [], envelopes: new Map() });
      return undefined;
    }
    const { readings, envelopes } = watched;
    for (const { threadId, poll } of raw.threads)
      for (const call of readPastCalls(poll)) envelopes.set(keyOf(threadId, call), call);
    const last = readings.at(-1);
    if (last && now - last.now < READING_PAUSE_SECONDS) return watched.verdict;
    const sample = await this.sampleThreads(process);
    const isStale = sample?.relayed && Date.now() - sample.time > WINDOW_SECONDS * 1000;
    if (sample && !isStale && sample.time === last?.sample.time) return watched.verdict;
    if (!sample || isStale || isPaused(sample.threads)) readings.length = 0;
    else readings.push({ now, sample, polls: pollCountersOf(raw, metadata) });
    while (readings.length > MIN_READINGS && now - (readings[1]?.now ?? now) >= WINDOW_SECONDS)
      readings.shift();
    watched.verdict = verdictOf(process, watched, metadata);
    if (watched.verdict !== undefined) watched.wasIdle = watched.verdict !== false;
    return watched.verdict;
  }
}

function keyOf(threadId: number, { site, peer }: { site: number; peer: number }): string {
  return `${threadId} ${site} ${peer}`;
}

function pollCountersOf({ threads }: RawProcess, metadata: ProcessMetadata): Map<string, PollCounter> {
  const polls = new Map<string, PollCounter>();
  for (const { threadId, counters } of threads) {
    for (const counter of readCounters(counters)) {
      const at = metadata.site(counter.site);
      if (at && isPoll(at)) polls.set(keyOf(threadId, counter), { ...counter, threadId, at });
    }
  }
  return polls;
}

function countPolls(counters: Iterable<PollCounter>): number {
  return [...counters].reduce((sum, { calls }) => sum + calls, 0);
}

function verdictOf(process: Process, watched: Watched, metadata: ProcessMetadata): Process['idle'] {
  const { readings } = watched;
  const [first, last] = [readings[0], readings.at(-1)];
  if (!first || !last || readings.length < MIN_READINGS || last.now - first.now < WINDOW_SECONDS)
    return undefined;
  const repeated = [...last.polls].filter(([key]) => {
    const counts = new Set(readings.map(({ polls }) => polls.get(key)?.calls ?? 0));
    return counts.size >= MIN_READINGS;
  });
  const blocked = new Set(
    process.currentCalls.flatMap(({ site, threadId }) => (isPoll(site) ? [] : threadId)),
  );
  if (repeated.length + blocked.size === 0) return false;

  const seconds = (last.sample.time - first.sample.time) / 1000;
  const sleepers: Idle['sleepers'][number][] = [];
  let isStarved = false;
  for (const [id, thread] of last.sample.threads) {
    const before = first.sample.threads.get(id);
    const cpu = thread.cpuSeconds - (before?.cpuSeconds ?? 0);
    const samples = readings.flatMap(({ sample }): ThreadReading | [] => sample.threads.get(id) ?? []);
    const asleep = samples.filter(({ state }) => state === 'S').length / samples.length;
    const own = repeated.filter(([, { threadId }]) => threadId === id);
    const rise = (field: 'calls' | 'seconds'): number =>
      own.reduce((sum, [key, counter]) => sum + counter[field] - (first.polls.get(key)?.[field] ?? 0), 0);
    if (blocked.has(id)) {
      isStarved ||= !couldHaveProgressed(before, thread);
    } else if (own.length > 0) {
      const user = thread.userSeconds - (before?.userSeconds ?? 0);
      const use = { cpu, user, inMpi: rise('seconds'), share: cpu / seconds, sleeps: asleep > 0 };
      if (!onlyPolls(rise('calls'), use)) return false;
    } else if (!metadata.threads?.library.includes(id) && !samples.every(({ parked }) => parked)) {
      // The main thread's sleep is the rank's own: the threads in MPI only serve it.
      if (id === process.pid || asleep < 0.5 || cpu > SLEEPER_SHARE * seconds) return false;
      if (metadata.threads?.anyMayCall !== false || process.blockedState === 'threaded')
        sleepers.push({ id, name: thread.name });
    }
  }
  if (isStarved) return undefined;
  return {
    seconds: last.now - watched.since,
    polls: repeated.map(([key, counter]) =>
      toPoll(counter, watched.envelopes.get(key), watched.since, metadata),
    ),
    pollCount: countPolls(last.polls.values()) - watched.pollsBefore,
    sleepers,
  };
}

/** The times are a thread's, in seconds. `inMpi` is by the clock, and includes the time that others had its core. */
function onlyPolls(
  polls: number,
  {
    cpu,
    user,
    inMpi,
    share,
    sleeps,
  }: Record<'cpu' | 'user' | 'inMpi' | 'share', number> & { sleeps: boolean },
): boolean {
  const isBrief = cpu < SECONDS_PER_POLL * polls;
  if (sleeps) return isBrief || share < SLEEPER_SHARE;
  return (
    isBrief &&
    (inMpi > cpu ? user < USER_SECONDS_PER_POLL * polls : cpu - inMpi < SECONDS_BETWEEN_POLLS * polls)
  );
}

function toPoll(
  { threadId, at: site, peer: number }: PollCounter,
  envelope: { communicator: number; tag: number } | undefined,
  since: number,
  metadata: ProcessMetadata,
): CurrentCall {
  const peer = toPeer(number);
  const tag = envelope ? toTag(envelope.tag) : null;
  const receive =
    callOf(site).family === 'probe' && peer !== null && tag !== null ? { source: peer, tag } : null;
  return {
    threadId,
    site,
    peer,
    polling: true,
    communicator: (envelope && metadata.communicators.get(envelope.communicator)) ?? null,
    tag,
    sequence: null,
    since,
    waitCondition: receive && { callId: 0, bytes: 0, sends: false, receive },
    awaited: [],
  };
}
