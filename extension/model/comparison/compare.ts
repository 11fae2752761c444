import type { CallSite, JobSnapshot } from '../job';
import { Pacer } from '../pacer';
import type { Recording } from '../recording';
import { isAt, nameCall, reductionSites } from '../reductions/calls';
import { identical, within } from '../reductions/cell-values';
import { captureOf, type Reduction } from '../reductions/reduction';
import { findReductions, type Search } from '../reductions/search';
import { countOf, formatCount } from '../wording';
import { comparePair } from './compare-pair';
import { BITWISE, type Comparison, type ShownDifference, type Tolerance } from './difference';
import { pairSites } from './sites';

export interface CompareOptions extends Pick<Search, 'pacer' | 'onProgress'> {
  readonly tolerance?: Tolerance;
  /** Files or lines, as `isAt` takes them, whose reductions are meant to differ. */
  readonly ignore?: readonly string[];
}

const NAMED_SITES = 5;

/** Two reductions correspond if they are the same call, by number, of their lowest rank from the same site. */
export async function compareRecordings(
  a: Recording,
  b: Recording,
  options: CompareOptions = {},
): Promise<Comparison> {
  const { tolerance = BITWISE, ignore = [], pacer = new Pacer(), onProgress } = options;
  const agree =
    tolerance.relative > 0 || tolerance.absolute > 0
      ? within(tolerance.relative, tolerance.absolute)
      : identical;
  const isIgnored = (site: CallSite): boolean => ignore.some((place) => isAt(site, place));
  const pairs = pairSites(a.snapshot, b.snapshot);
  const sites = reductionSites(a.snapshot).filter((site) => pairs.has(site.key) && !isIgnored(site));
  const partners = new Partners(
    b,
    sites.flatMap(({ key }) => pairs.get(key)?.key ?? []),
    pacer,
  );
  const differences = new Map<string, ShownDifference>();
  const tally = { same: 0, 'same-start': 0, differing: 0, thinned: 0, unlike: 0 };

  for await (const reduction of findReductions(a, {
    sites: sites.map(({ key }) => key),
    pacer,
    onProgress,
  })) {
    const anchor = anchorOf(reduction);
    const site = anchor && !isIgnored(anchor.site) && pairs.get(anchor.site.key);
    const partner = site && (await partners.take(`${anchor.caller} ${site.key}`, anchor.callNumber));
    if (!partner) continue;
    const outcome = await comparePair(
      { recording: a, reduction },
      { recording: b, reduction: partner },
      agree,
      pacer,
    );
    tally[typeof outcome === 'string' ? outcome : 'differing']++;
    if (typeof outcome !== 'string' && !differences.has(anchor.site.key))
      differences.set(anchor.site.key, outcome);
  }

  const compared = tally.same + tally['same-start'] + tally.differing;
  const taken = new Set([...pairs.values()].map(({ key }) => key));
  const onlyIn = (
    run: string,
    snapshot: JobSnapshot,
    paired: { has(key: string): boolean },
  ): string | false => {
    const alone = reductionSites(snapshot).filter((site) => !paired.has(site.key) && !isIgnored(site));
    return alone.length > 0 && `Only run ${run} calls ${listOf(alone.map(nameCall))}.`;
  };
  const totals = sites.map((site) => ({
    site,
    a: callsOf(a.snapshot, site.key),
    b: callsOf(b.snapshot, pairs.get(site.key)?.key),
  }));
  const uneven = totals
    .filter((calls) => calls.a !== calls.b)
    .map((calls) => `${nameCall(calls.site)} (${formatCount(calls.a)} in A, ${formatCount(calls.b)} in B)`);
  const unseen = totals.reduce((sum, calls) => sum + Math.min(calls.a, calls.b), 0) - compared - tally.unlike;
  const sampled = a.snapshot.dropped > 0 || b.snapshot.dropped > 0;
  const uncompared = [
    sampled &&
      unseen > 0 &&
      `Sampling left at least ${countOf(unseen, 'reduction')} uncompared, so an earlier difference may be hidden. ` +
        'Record both runs with full capture to compare them all.',
    !sampled &&
      tally.thinned > 0 &&
      `${countOf(tally.thinned, 'reduction')} had no result in one of the runs.`,
    tally['same-start'] > 0 &&
      `${countOf(tally['same-start'], 'reduction')} could be compared only in part, as buffers were cut or not kept.`,
    tally.unlike > 0 &&
      `${countOf(tally.unlike, 'reduction')} cannot be compared: the type differs, or the result depends on the rank count.`,
    uneven.length > 0 && `The number of calls differs for ${listOf(uneven)}.`,
    onlyIn('A', a.snapshot, pairs),
    onlyIn('B', b.snapshot, taken),
    [a, b].some(({ snapshot }) => snapshot.phase === 'running') &&
      'A job is still running; its later calls are not compared.',
  ];
  return {
    differences: [...differences.values()],
    compared,
    differing: tally.differing,
    uncompared: uncompared.filter((sentence) => sentence !== false),
  };
}

function anchorOf({ members }: Reduction): { site: CallSite; caller: string; callNumber: number } | null {
  const present = members.filter(({ rank, contributes }) => rank >= 0 && contributes);
  const lowest = present.reduce<(typeof members)[number] | null>(
    (low, each) => (low && low.rank < each.rank ? low : each),
    null,
  );
  const capture = lowest && captureOf(lowest);
  return (
    capture && {
      site: capture.site,
      caller: `${capture.process.world}/${capture.process.rank}`,
      callNumber: capture.callNumber,
    }
  );
}

/** Reads the second run only as far as the first has got, so that little of it is in memory. */
class Partners {
  private readonly reductions: AsyncGenerator<Reduction>;
  private readonly waiting = new Map<string, Reduction[]>();
  private readonly reached = new Map<string, number>();

  constructor(recording: Recording, sites: readonly string[], pacer: Pacer) {
    this.reductions = findReductions(recording, { sites, pacer });
  }

  /** Threads and persistent requests each count for themselves, so a number may come more than once. */
  async take(series: string, callNumber: number): Promise<Reduction | undefined> {
    const key = `${series} ${callNumber}`;
    while (!this.waiting.has(key) && (this.reached.get(series) ?? 0) <= callNumber) {
      const next = await this.reductions.next();
      if (next.done) break;
      const anchor = anchorOf(next.value);
      if (!anchor) continue;
      const own = `${anchor.caller} ${anchor.site.key}`;
      const ownKey = `${own} ${anchor.callNumber}`;
      this.waiting.set(ownKey, [...(this.waiting.get(ownKey) ?? []), next.value]);
      this.reached.set(own, anchor.callNumber);
    }
    const [reduction, ...later] = this.waiting.get(key) ?? [];
    if (later.length > 0) this.waiting.set(key, later);
    else this.waiting.delete(key);
    return reduction;
  }
}

/** Of the rank that called most. */
function callsOf({ processes }: JobSnapshot, key: string | undefined): number {
  return processes.reduce(
    (most, { sites }) => Math.max(most, sites.find(({ site }) => site.key === key)?.calls ?? 0),
    0,
  );
}

function listOf(names: readonly string[]): string {
  const distinct = [...new Set(names)];
  const rest = distinct.length - NAMED_SITES;
  return distinct.slice(0, NAMED_SITES).join(', ') + (rest > 0 ? ` and ${formatCount(rest)} more` : '');
}
