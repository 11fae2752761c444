import type { CallSite } from '../../../core/call-site';
import { callOf, reductionOf } from '../../../core/calls';
import type { Capture } from '../../../core/capture';
import type { JobSnapshot } from '../../../core/job';
import { Pacer } from '../../../core/pacer';
import type { Recording } from '../../../core/recording';
import { isAt } from '../../../core/path-names';
import { countOf, formatCount } from '../../../core/wording';
import { nameCall, reductionSites } from '../calls';
import { identical, within } from '../cell-values';
import { captureOf, type Reduction } from '../reduction';
import { findReductions, type Search } from '../search';
import { comparePair } from './compare-pair';
import { BITWISE, type Comparison, type ShownDifference, type Tolerance } from './difference';
import { haveSameCallCounts, isRebuilt, pairSites } from './sites';

export interface CompareOptions extends Pick<Search, 'pacer' | 'onProgress'> {
  readonly tolerance?: Tolerance;
  /** Files or lines, as `isAt` takes them, whose reductions are expected to differ. */
  readonly ignore?: readonly string[];
}

const NAMED_SITES = 5;

/** Identifies a reduction in both runs. Within a series, `number` ascends. */
interface Place {
  readonly series: string;
  readonly number: number;
}

/**
 * Two reductions correspond if their lowest rank made them from the same line, with the same call number. An
 * optimiser may merge the calls of two lines, or hide a line by a tail call. So if two builds disagree on the
 * lines but made the same number of collectives, reductions are paired by communicator and sequence number
 * instead.
 */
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
  const [callsA, callsB] = [callsByLine(a.snapshot), callsByLine(b.snapshot)];
  const linesAgree =
    callsA.size === callsB.size &&
    [...callsA].every(([key, calls]) => callsB.get(pairs.get(key)?.key ?? '') === calls);
  const byLine =
    linesAgree || !isRebuilt(a.snapshot, b.snapshot) || !haveSameCallCounts(a.snapshot, b.snapshot);
  const sites = reductionSites(a.snapshot).filter(
    (site) => (!byLine || pairs.has(site.key)) && !isIgnored(site),
  );
  const partners = byLine
    ? new Partners(
        b,
        sites.flatMap(({ key }) => pairs.get(key)?.key ?? []),
        pacer,
        (capture) => onLine(capture, capture.site),
      )
    : new Partners(b, undefined, pacer, onCommunicator);
  const differences = new Map<string, ShownDifference>();
  const tally = { same: 0, 'same-start': 0, differing: 0, thinned: 0, unlike: 0, ignored: 0 };

  for await (const reduction of findReductions(a, {
    sites: sites.map(({ key }) => key),
    pacer,
    onProgress,
  })) {
    const capture = lowestRankCapture(reduction);
    if (!capture || isIgnored(capture.site)) continue;
    const site = pairs.get(capture.site.key);
    const place = byLine ? site && onLine(capture, site) : onCommunicator(capture);
    const partner = place && (await partners.take(place));
    if (!partner) continue;
    if (!byLine && isIgnored(partner.capture.site)) {
      tally.ignored++;
      continue;
    }
    const outcome = await comparePair(
      { recording: a, reduction },
      { recording: b, reduction: partner },
      agree,
      pacer,
    );
    tally[typeof outcome === 'string' ? outcome : 'differing']++;
    if (typeof outcome !== 'string' && !differences.has(capture.site.key))
      differences.set(capture.site.key, outcome);
  }

  const compared = tally.same + tally['same-start'] + tally.differing;
  const taken = new Set([...pairs.values()].map(({ key }) => key));
  const onlyIn = (
    run: string,
    snapshot: JobSnapshot,
    paired: { has(key: string): boolean },
  ): string | false => {
    const alone = reductionSites(snapshot).filter((site) => !paired.has(site.key) && !isIgnored(site));
    return byLine && alone.length > 0 && `Only run ${run} calls ${listOf(alone.map(nameCall))}.`;
  };
  const totals = sites.map((site) => ({
    site,
    a: callsA.get(site.key) ?? 0,
    b: (byLine ? callsB.get(pairs.get(site.key)?.key ?? '') : callsA.get(site.key)) ?? 0,
  }));
  const uneven = totals
    .filter((calls) => calls.a !== calls.b)
    .map((calls) => `${nameCall(calls.site)} (${formatCount(calls.a)} in A, ${formatCount(calls.b)} in B)`);
  const unseen =
    totals.reduce((sum, calls) => sum + Math.min(calls.a, calls.b), 0) -
    compared -
    tally.unlike -
    tally.ignored;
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

function lowestRankCapture({ members }: Reduction): Capture | null {
  const present = members.filter(({ rank, contributes }) => rank >= 0 && contributes);
  const lowest = present.reduce<(typeof members)[number] | null>(
    (low, each) => (low && low.rank < each.rank ? low : each),
    null,
  );
  return lowest && captureOf(lowest);
}

function onLine({ process, callNumber }: Capture, site: CallSite): Place {
  return { series: `${process.rank} ${site.key}`, number: callNumber };
}

/** Persistent requests may be started in any order, so each start is a series of its own. */
function onCommunicator({ process, communicator, sequence, site }: Capture): Place {
  const series = `${process.world}/${communicator?.id ?? ''}`;
  return { series: callOf(site).form === 'persistent' ? `${series} ${sequence}` : series, number: sequence };
}

/** Finds reductions in run B. It reads only as far as run A has got, so that little of B is in memory. */
class Partners {
  private readonly reductions: AsyncGenerator<Reduction>;
  private readonly waiting = new Map<string, Reduction[]>();
  private readonly reached = new Map<string, number>();

  constructor(
    recording: Recording,
    sites: readonly string[] | undefined,
    pacer: Pacer,
    private readonly placeOf: (capture: Capture) => Place,
  ) {
    this.reductions = findReductions(recording, { sites, pacer });
  }

  /** Each thread and each persistent request numbers its own calls, so a number may occur more than once. */
  async take({ series, number }: Place): Promise<Reduction | undefined> {
    if (Number.isNaN(number)) return undefined;
    const key = `${series} ${number}`;
    while (!this.waiting.has(key) && (this.reached.get(series) ?? 0) <= number) {
      const next = await this.reductions.next();
      if (next.done) break;
      const capture = lowestRankCapture(next.value);
      const own = capture && this.placeOf(capture);
      if (!own || Number.isNaN(own.number)) continue;
      const ownKey = `${own.series} ${own.number}`;
      this.waiting.set(ownKey, [...(this.waiting.get(ownKey) ?? []), next.value]);
      this.reached.set(own.series, own.number);
    }
    const [reduction, ...later] = this.waiting.get(key) ?? [];
    if (later.length > 0) this.waiting.set(key, later);
    else this.waiting.delete(key);
    return reduction;
  }
}

/** For each reduction site's key, the highest call count of any rank. */
function callsByLine({ processes }: JobSnapshot): Map<string, number> {
  const most = new Map<string, number>();
  for (const { sites } of processes) {
    for (const { site, calls } of sites) {
      if (reductionOf(site)) most.set(site.key, Math.max(most.get(site.key) ?? 0, calls));
    }
  }
  return most;
}

function listOf(names: readonly string[]): string {
  const distinct = [...new Set(names)];
  const rest = distinct.length - NAMED_SITES;
  return distinct.slice(0, NAMED_SITES).join(', ') + (rest > 0 ? ` and ${formatCount(rest)} more` : '');
}
