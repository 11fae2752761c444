import type { CallSite } from '../../../core/call-site';
import { callOf, isOneSidedAccess, isWindowChannel } from '../../../core/calls';
import type { Process } from '../../../core/job';
import { happensBefore } from '../../../core/matching/happens-before';
import type { AccessRecord, CollectiveCall, NextCall } from '../../../core/one-sided';
import type { Recording } from '../../../core/recording';
import { EPOCH_TAG } from '../../../generated/format';
import type { Access, Completion, RankHistory, Signal } from './rank-history';

/** By how much the clocks of one host's cores may differ. */
const SKEW_TICKS = 2000;
const MAX_SIGNALS_PASSED = 64;

export type Answer = 'yes' | 'no' | 'unknown';

/**
 * Tells whether one access under a lock is complete before another begins. It says no only where no way is left by
 * which the second rank could have learned of the completion: a message, a collective, a lock or a flag in a window.
 * Messages and collectives are followed where they have events. For the rest, news cannot arrive before it is sent.
 */
export class LockOrder {
  /** Ranks that may communicate at any time without a record of it. */
  private readonly unobserved = new Set<RankHistory>();
  /** Ranks whose window is written to, and which may therefore poll a flag in it with plain loads. */
  private readonly written = new Set<number>();
  /** The events show every message and collective that orders the ranks. */
  private readonly eventsSuffice: boolean;
  /** The ranks are not read at one instant, so a first flag or exclusive lock may not show yet. */
  private readonly isRunning: boolean;
  /** By window, when its last exclusive lock ended. The id is empty for the windows that are not told apart. */
  private readonly exclusiveUntil = new Map<string, number>();

  constructor(
    recording: Recording,
    private readonly ranks: readonly RankHistory[],
  ) {
    this.isRunning = recording.snapshot.phase === 'running';
    const processes = ranks.map(({ process }) => process);
    const sharesMemory = processes.some(({ sites }) => sites.some(({ site }) => callOf(site).sharesMemory));
    for (const rank of ranks) {
      const { process } = rank;
      const hasThreads = recording.threadEnds(process).threads.length > 1;
      if (sharesMemory || hasThreads || process.metadata.about('mpi.unseen').length > 0)
        this.unobserved.add(rank);
      for (const { peers } of process.sites.filter(({ site }) => isOneSidedAccess(site)))
        for (const { peer, bytesSent } of peers)
          if (typeof peer === 'number' && bytesSent > 0) this.written.add(peer);
    }
    this.eventsSuffice =
      this.unobserved.size === 0 &&
      ranks.length === processes[0]?.mpi?.worldSize &&
      !processes.some(communicatesWithoutEvents);
    const isOneHost = new Set(processes.map(({ host }) => host)).size === 1;
    for (const { process, lastExclusive } of ranks) {
      for (const channel of process.channels()) {
        if (!isWindowChannel(channel) || channel.tag !== EPOCH_TAG.lockedExclusive) continue;
        const id = channel.communicator?.id ?? '';
        const end = (isOneHost ? (lastExclusive.get(id) ?? Infinity) : Infinity) + SKEW_TICKS;
        this.exclusiveUntil.set(id, Math.max(end, this.exclusiveUntil.get(id) ?? 0));
      }
    }
  }

  /** Whether an owner's plain stores may be guarded by something that `precedes` cannot judge. */
  mayGuardStores({ origin, record }: Access): boolean {
    return this.unobserved.has(origin) || [record.window.id, ''].some((id) => this.exclusiveUntil.has(id));
  }

  precedes(a: Access, b: Access): Answer {
    const { origin, completion } = a;
    if (origin === b.origin) {
      if (a.serial > b.serial) return 'no';
      if (completion === 'unknown') return 'unknown';
      return completion && completion.serial < b.serial ? 'yes' : 'no';
    }
    if (completion === 'unknown') return 'unknown';
    const mayWatch = this.mayWatch(b);
    if (!mayWatch && hasHeardNothingSince(b.record, a.record)) return 'no';
    const seen = mayWatch ? b.record.ticks : b.record.lastCallEnd;
    const mayBeSeen = ({ process }: RankHistory, ticks: number): boolean =>
      ticks < Infinity && (process.host !== b.origin.process.host || ticks <= seen + SKEW_TICKS);
    if (!completion) return mayBeSeen(origin, origin.knownUntil) ? 'unknown' : 'no';

    const { step } = completion;
    if (step !== undefined && b.moment && happensBefore({ rank: origin.process.rank, step }, b.moment))
      return 'yes';
    const call = completion.call.value;
    const side = call && sideOfBarrier(call, b.record);
    if (side === 'after') return 'yes';
    const signal = this.firstSignal(origin, completion);
    const isHeldBack = side === 'before' && signal > (call?.ticks ?? Infinity);
    if (isHeldBack) return 'no';
    if (mayBeSeen(origin, signal)) return 'unknown';
    const called = call?.ticks ?? origin.ticks;
    if (side === 'before' || !mayBeSeen(origin, called)) return 'no';

    // No chain of messages leads there. One could lead to a third rank, which passes the news on through a window.
    const mayPassOn = (rank: RankHistory): boolean => {
      const from = rank.process.host === origin.process.host ? called - SKEW_TICKS : 0;
      const next = rank.signals.find((each) => each.ticks >= from && this.canBeSeen(each));
      return mayBeSeen(rank, next?.ticks ?? Math.min(rank.knownUntil, rank.signalsEnd));
    };
    const isKnown = step !== undefined && b.moment !== undefined && this.eventsSuffice;
    return isKnown && !this.ranks.some((rank) => rank !== origin && rank !== b.origin && mayPassOn(rank))
      ? 'no'
      : 'unknown';
  }

  private mayWatch({ origin, record }: Access): boolean {
    return (
      this.isRunning ||
      record.mayWatch ||
      this.unobserved.has(origin) ||
      this.written.has(origin.process.rank) ||
      this.exclusiveUntil.size > 0
    );
  }

  /** The time before which the rank has not signalled a completion. */
  private firstSignal(origin: RankHistory, completion: Completion): number {
    if (this.unobserved.has(origin)) return completion.ticks;
    let signal = completion.signal.value;
    for (let passed = 0; signal && passed < MAX_SIGNALS_PASSED && !this.canBeSeen(signal); passed++)
      signal = signal.next.value;
    return signal?.ticks ?? origin.knownUntil + 1;
  }

  private canBeSeen({ ticks, sharedUnlockOf: window }: Omit<Signal, 'next'>): boolean {
    return (
      window === undefined ||
      this.isRunning ||
      ticks < (this.exclusiveUntil.get(window) ?? 0) ||
      this.exclusiveUntil.has('')
    );
  }
}

function communicatesWithoutEvents({ sites }: Process): boolean {
  return sites.some(({ site }) => {
    const { family, isPartitioned, amongGroup, waitsOutsideCommunicator } = callOf(site);
    return family === 'probe' || family === 'file' || isPartitioned || amongGroup || waitsOutsideCommunicator;
  });
}

/** Whether nobody leaves the call before all have entered. */
function isBarrier(site: CallSite | null, { communicator }: CollectiveCall): boolean {
  if (!site || communicator.remoteMembers) return false;
  const { form, family, collective } = callOf(site);
  const needsAll =
    collective?.pattern === 'all-to-all' && !collective.amongNeighbours && !collective.countsVary;
  return form === 'blocking' && (family === 'window' || collective?.pattern === 'barrier' || needsAll);
}

/** Whether the last call before an access is a barrier that the other access comes after too. */
function hasHeardNothingSince({ lastSite, lastCollective }: AccessRecord, other: AccessRecord): boolean {
  return (
    lastCollective !== null &&
    isBarrier(lastSite, lastCollective) &&
    other.lastCollective?.communicator.id === lastCollective.communicator.id &&
    other.lastCollective.sequence >= lastCollective.sequence
  );
}

function sideOfBarrier({ site, collective }: NextCall, access: AccessRecord): 'before' | 'after' | undefined {
  if (!collective || !isBarrier(site, collective)) return undefined;
  const { id } = collective.communicator;
  const { window, epoch, lastCollective } = access;
  if (window.id !== id && lastCollective?.communicator.id !== id) return undefined;
  const entered = window.id === id ? epoch - 1 : (lastCollective?.sequence ?? 0);
  return entered < collective.sequence ? 'before' : 'after';
}
