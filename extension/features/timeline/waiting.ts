import type { CallSite } from '../../core/call-site';
import { groupBy, remember } from '../../core/collections';
import type { JobSnapshot, Process } from '../../core/job';
import type { Pacer } from '../../core/pacer';
import { placeOf } from '../../core/wording';
import { lineKeyOf } from '../../core/sites';
import { kindOf, waitsForOthers } from './call-kinds';
import type { SiteWaiting } from './views';

/** A smaller total is only the rounding error of waits that were added and then subtracted again. */
const ROUNDING_SECONDS = 1e-10;

/** One rank's judged calls at a site. */
export interface RankTally {
  calls: number;
  seconds: number;
  waited: number;
}

export class SiteTally {
  calls = 0;
  seconds = 0;
  readonly waitedFor = new Map<number, number>();
  /** By the rank that waited. */
  readonly byRank = new Map<number, RankTally>();

  /** Adds a call, or with a `sign` of -1 takes it back. */
  count(rank: number, seconds: number, waited: number, sign: 1 | -1 = 1): void {
    const own = remember(this.byRank, rank, () => ({ calls: 0, seconds: 0, waited: 0 }));
    this.calls += sign;
    this.seconds += sign * seconds;
    own.calls += sign;
    own.seconds += sign * seconds;
    own.waited += sign * waited;
  }
}

/**
 * One call, which waited from its start until the last of its partners arrived. It is counted in its site's tally
 * only while all its known partners have been resolved.
 */
export class Wait {
  private unresolved = 0;
  private counted = false;
  private latest: number;
  private lateRank = -1;

  constructor(
    private readonly tally: SiteTally,
    private readonly rank: number,
    private readonly begin: number,
    readonly end: number,
  ) {
    this.latest = begin;
  }

  expectPartner(): this {
    if (this.counted) this.count(-1);
    this.unresolved++;
    return this;
  }

  resolve(partner: number, cameAt: number): void {
    if (cameAt > this.latest && partner !== this.rank) [this.latest, this.lateRank] = [cameAt, partner];
    if (--this.unresolved === 0) this.count(1);
  }

  /** For a partner that the call could have ended without, such as the receiver of a buffered message. */
  resolveOptional(partner: number, cameAt: number): void {
    this.resolve(partner, cameAt <= this.end ? cameAt : -Infinity);
  }

  private count(sign: 1 | -1): void {
    const { tally, lateRank } = this;
    this.counted = sign > 0;
    const waited = Math.min(this.latest, this.end) - this.begin;
    tally.count(this.rank, this.end - this.begin, waited, sign);
    if (lateRank < 0) return;
    tally.waitedFor.set(lateRank, (tally.waitedFor.get(lateRank) ?? 0) + sign * waited);
  }
}

/** One row for each of a world's sites that may wait, with its exact totals and its tallied waiting time. */
export async function waitingBySite(
  world: readonly Process[],
  tallies: ReadonlyMap<string, SiteTally>,
  pacer: Pacer,
): Promise<SiteWaiting[]> {
  const totals = new Map<string, { site: CallSite; calls: number; seconds: number }>();
  for (const process of world) {
    for (const { site, calls, seconds } of process.sites) {
      const total = totals.get(lineKeyOf(site)) ?? { site, calls: 0, seconds: 0 };
      totals.set(lineKeyOf(site), total);
      total.calls += calls;
      total.seconds += seconds;
    }
    if (pacer.due) await pacer.rest();
  }
  const rows: SiteWaiting[] = [];
  for (const [key, { site, calls, seconds }] of totals) {
    const { call, location } = site;
    if (!mayWait(site, tallies)) continue;
    const tally = tallies.get(key) ?? new SiteTally();
    const waitedFor = [...tally.waitedFor]
      .map(([rank, waited]) => ({ rank, seconds: waited }))
      .filter((entry) => entry.seconds > ROUNDING_SECONDS)
      .sort((a, b) => b.seconds - a.seconds);
    rows.push({
      ...{ world: world[0]?.world ?? 0, siteKey: key, call, location, place: placeOf(site) },
      // A running job's history may have been read after its totals.
      calls: Math.max(calls, tally.calls),
      seconds,
      judgedCalls: tally.calls,
      judgedSeconds: tally.calls > 0 ? tally.seconds : 0,
      waitedSeconds: waitedFor.reduce((sum, entry) => sum + entry.seconds, 0),
      waitedFor,
    });
    if (pacer.due) await pacer.rest();
  }
  return rows;
}

export function mayWait(site: CallSite, tallies: ReadonlyMap<string, SiteTally>): boolean {
  return tallies.has(lineKeyOf(site)) || waitsForOthers(site) || kindOf(site) === 'wait';
}

/** The MPI processes of each world. */
export function worldsOf({ processes }: JobSnapshot): Map<number, Process[]> {
  return groupBy(
    processes.filter(({ mpi }) => mpi),
    ({ world }) => world,
  );
}
