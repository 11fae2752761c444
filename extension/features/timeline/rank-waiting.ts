import type { CallSite } from '../../core/call-site';
import { callOf } from '../../core/calls';
import { remember } from '../../core/collections';
import type { CallTotals, Process } from '../../core/job';
import type { Pacer } from '../../core/pacer';
import { lineKeyOf } from '../../core/sites';
import { addTotals, NO_TOTALS } from '../../core/totals';
import { isPoll, isSetUp } from './call-kinds';
import { countEmptyPolls } from './rank-time';
import { mayWait, type RankTally, type SiteTally } from './waiting';

/** Up to this size, one message takes about as long as another. */
const SMALL_MESSAGE_BYTES = 64 << 10;
const NOT_JUDGED: RankTally = { calls: 0, seconds: 0, waited: 0 };

/** A line at which other ranks waited for a rank. */
export interface AwaitedLine {
  readonly site: CallSite;
  /** Summed over those ranks. */
  seconds: number;
  /** The part of that which is estimated. */
  estimated: number;
}

export class RankWaiting {
  /** Without `inFinalize`. */
  seconds = 0;
  inFinalize = 0;
  /** The time in calls that may have waited, but were not judged. Their part of `seconds` is estimated. */
  unjudged = 0;
  /** By `lineKeyOf`. */
  readonly awaitedAt = new Map<string, AwaitedLine>();
}

/** Waiting of the `delayed` ranks that no judged call explains is put down to the `slow` ones. */
interface Blame {
  readonly slow: ReadonlySet<number>;
  readonly delayed: ReadonlySet<number>;
}

/** One line's exact totals, by rank. */
type Calls = Map<number, CallTotals>;

/** Each rank's waiting, from the tallies of its launch. */
export async function waitingByRank(
  launch: readonly Process[],
  tallies: ReadonlyMap<string, SiteTally>,
  { slow, delayed }: Blame,
  pacer: Pacer,
): Promise<(rank: number) => RankWaiting> {
  const ranks = new Map<number, RankWaiting>();
  const waitingOf = (rank: number): RankWaiting => remember(ranks, rank, () => new RankWaiting());
  const sites = new Map<string, { site: CallSite; calls: Calls }>();
  for (const process of launch) {
    const polling = secondsInEmptyPolls(process);
    waitingOf(process.rank).seconds += polling;
    waitingOf(process.rank).unjudged += polling;
    for (const totals of process.sites) {
      const { site } = totals;
      if (totals.calls === 0 || isPoll(site) || !mayWait(site, tallies)) continue;
      const { calls } = remember(sites, lineKeyOf(site), () => ({
        site,
        calls: new Map<number, CallTotals>(),
      }));
      calls.set(process.rank, addTotals(calls.get(process.rank) ?? NO_TOTALS, totals));
    }
    if (pacer.due) await pacer.rest();
  }
  const usual = usualTransferOf(
    [...sites].flatMap(([key, { site }]) => (isSetUp(site) ? [] : (tallies.get(key) ?? []))),
  );
  for (const [key, { site, calls }] of sites) {
    const tally = tallies.get(key);
    let shares = { likeSample: 0, forSlow: 0 };
    if (isSetUp(site))
      for (const [rank, { waited }] of tally?.byRank ?? []) waitingOf(rank).inFinalize += waited;
    else shares = addWaiting(site, calls, tally, usual, delayed, waitingOf);
    const charge = (rank: number, judged: number, estimated: number): void => {
      const entry = remember(waitingOf(rank).awaitedAt, key, () => ({
        site,
        seconds: 0,
        estimated: 0,
      }));
      entry.seconds += judged + estimated;
      entry.estimated += estimated;
    };
    const judged = [...(tally?.waitedFor ?? [])].filter(([, seconds]) => seconds > 0);
    const total = judged.reduce((sum, [, seconds]) => sum + seconds, 0);
    for (const [rank, seconds] of judged) charge(rank, seconds, (shares.likeSample * seconds) / total);
    if (shares.forSlow > 0) for (const rank of slow) charge(rank, 0, shares.forSlow / slow.size);
    if (pacer.due) await pacer.rest();
  }
  return waitingOf;
}

/**
 * Adds one site's waiting to its ranks. The calls that were not judged have an exact total time, and all of that
 * but their transfers is taken as waiting. Scaling the sample's waits up instead would miss a rare long one.
 *
 * Returns the estimated waiting in two parts: what the sample leads one to expect, and what goes beyond that and
 * so is put down to the slow ranks.
 */
function addWaiting(
  site: CallSite,
  calls: Calls,
  tally: SiteTally | undefined,
  usualTransfer: number,
  delayed: ReadonlySet<number>,
  waitingOf: (rank: number) => RankWaiting,
): { likeSample: number; forSlow: number } {
  const quickest = [...calls.values()].reduce(
    (least, own) => Math.min(least, own.seconds / own.calls),
    Infinity,
  );
  const { collective } = callOf(site);
  // Every member has the same work, so the rank that spent least time here shows how little that is.
  const isSymmetric =
    collective?.pattern === 'barrier' || (collective?.pattern === 'all-to-all' && !collective.countsVary);
  const shares = { likeSample: 0, forSlow: 0 };
  for (const [rank, own] of calls) {
    const judged = tally?.byRank.get(rank) ?? NOT_JUDGED;
    const waiting = waitingOf(rank);
    // A running job's history may have been read after its totals.
    waiting.seconds += Math.min(judged.waited, own.seconds);
    const unjudgedCalls = own.calls - judged.calls;
    if (unjudgedCalls <= 0) continue;
    const isSmall = own.bytesSent + own.bytesReceived <= SMALL_MESSAGE_BYTES * own.calls;
    const transfer =
      judged.calls > 0
        ? Math.min((judged.seconds - judged.waited) / judged.calls, isSymmetric ? quickest : Infinity)
        : Math.min(quickest, isSmall ? usualTransfer : Infinity);
    const unjudged = Math.max(0, own.seconds - judged.seconds);
    const estimate = Math.max(0, unjudged - unjudgedCalls * transfer);
    const expected = judged.calls > 0 ? (judged.waited / judged.calls) * unjudgedCalls : 0;
    const beyond = delayed.has(rank) ? Math.max(0, estimate - expected) : 0;
    waiting.unjudged += unjudged;
    waiting.seconds += estimate;
    shares.forSlow += beyond;
    shares.likeSample += estimate - beyond;
  }
  return shares;
}

/** The mean time that a judged call took beyond its wait. */
function usualTransferOf(tallies: readonly SiteTally[]): number {
  let [calls, seconds] = [0, 0];
  for (const { byRank } of tallies) {
    for (const own of byRank.values()) {
      calls += own.calls;
      seconds += own.seconds - own.waited;
    }
  }
  return calls > 0 ? seconds / calls : Infinity;
}

function secondsInEmptyPolls(process: Process): number {
  const polls = process.sites.filter(({ site }) => isPoll(site));
  const calls = polls.reduce((sum, poll) => sum + poll.calls, 0);
  const seconds = polls.reduce((sum, poll) => sum + poll.seconds, 0);
  return calls > 0 ? seconds * Math.min(1, countEmptyPolls(process) / calls) : 0;
}
