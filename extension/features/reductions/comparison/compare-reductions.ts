import { callOf, reductionOf } from '../../../core/calls';
import type { Capture } from '../../../core/capture';
import type { JobSnapshot } from '../../../core/job';
import { captureOf, type Reduction } from '../reduction';
import { findReductions } from '../search';
import type { Context } from './context';
import { Numbering } from './numbering';
import { isEven, isOneToOne, pairPaths, pairsByKey, type Pairing, type PathPair } from './pair-paths';
import { Partners, type Place } from './partners';
import { compareReductionPair, lastToArrive } from './reduction-pair';

/**
 * Two reductions correspond if their lowest rank made them by the same path, with the same call number. An
 * optimiser may merge the calls of two lines, or hide a line by a tail call. So if two builds disagree on the
 * paths but made the same number of collectives, reductions are paired by communicator and sequence number
 * instead. Returns the pairing that was used.
 */
export async function compareReductions(context: Context): Promise<Pairing> {
  const { a, b, scope, pacer, tally, coverage, onProgress } = context;
  const found = pairPaths(a.snapshot, b.snapshot, 'reductions');
  const pathsAgree =
    found.onlyA.length + found.onlyB.length === 0 &&
    found.pairs.every((pair) => isOneToOne(pair) && isEven(pair));
  const byPath = pathsAgree || !found.rebuilt || !haveSameCallCounts(a.snapshot, b.snapshot);
  const pairing = byPath ? found : eachWithItself(found);
  const chosen = pairing.pairs.filter((pair) => !byPath || scope.mayHave(pair));
  const [pairsA, pairsB] = [pairsByKey(chosen, 'a'), pairsByKey(chosen, 'b')];
  const [numberingA, numberingB] = [new Numbering(a, 'a'), new Numbering(b, 'b')];
  const indexes = new Map(chosen.map((pair, index) => [pair, index]));
  const placeOf = async (
    capture: Capture,
    pair: PathPair | undefined,
    numbering: Numbering,
  ): Promise<Place | null> => {
    if (!byPath) return onCommunicator(capture);
    if (!pair) return null;
    return {
      series: `${capture.process.rank} ${indexes.get(pair) ?? ''}`,
      number: await numbering.of(capture, pair),
    };
  };
  const partners = new Partners(
    findReductions(b, { sites: byPath ? [...pairsB.keys()] : undefined, pacer }),
    async (reduction) => {
      const capture = lowestRankCapture(reduction);
      return capture && placeOf(capture, pairsB.get(capture.site.key), numberingB);
    },
  );

  for await (const reduction of findReductions(a, { sites: [...pairsA.keys()], pacer, onProgress })) {
    const capture = lowestRankCapture(reduction);
    const place = capture && (await placeOf(capture, pairsA.get(capture.site.key), numberingA));
    const partner = place && (await partners.take(place));
    if (!capture || !partner) continue;
    if (scope.has(capture.site, partner.capture.site) && scope.hasCall(capture.callNumber)) {
      const outcome = await compareReductionPair(context, reduction, partner);
      const { time } = lastToArrive(reduction) ?? capture;
      coverage.count(outcome, time);
      if (typeof outcome !== 'string') tally.add(capture, time, outcome);
    }
    for (const own of reduction.members.flatMap((member) => captureOf(member) ?? [])) {
      const pair = pairsA.get(own.site.key);
      if (pair && scope.hasCall(own.callNumber)) coverage.see(pair, own, await numberingA.of(own, pair));
    }
  }
  return pairing;
}

/** Where the paths are not used for pairing, run A's stand for both runs'. */
function eachWithItself({ pairs, onlyA }: Pairing): Pairing {
  const paths = [...pairs.flatMap(({ a }) => a), ...onlyA];
  return { pairs: paths.map((path) => ({ a: [path], b: [path] })), onlyA: [], onlyB: [], rebuilt: true };
}

function lowestRankCapture({ members }: Reduction): Capture | null {
  const present = members.filter(({ rank, contributes }) => rank >= 0 && contributes);
  const lowest = present.reduce<(typeof members)[number] | null>(
    (low, each) => (low && low.rank < each.rank ? low : each),
    null,
  );
  return lowest && captureOf(lowest);
}

/** Persistent requests may be started in any order, so each start is a series of its own. */
function onCommunicator({ communicator, sequence, site }: Capture): Place {
  const series = communicator?.id ?? '';
  return { series: callOf(site).form === 'persistent' ? `${series} ${sequence}` : series, number: sequence };
}

/**
 * Whether each rank made as many reductions of each shape in both runs, and as many collectives on each
 * communicator.
 */
function haveSameCallCounts(a: JobSnapshot, b: JobSnapshot): boolean {
  const [countsA, countsB] = [collectiveCounts(a), collectiveCounts(b)];
  return countsA.size === countsB.size && [...countsA].every(([key, count]) => countsB.get(key) === count);
}

function collectiveCounts({ processes }: JobSnapshot): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { rank, sites, channels } of processes) {
    for (const { site, calls } of sites) {
      const shape = reductionOf(site);
      const key = `${rank} ${shape ?? ''}`;
      if (shape) counts.set(key, (counts.get(key) ?? 0) + calls);
    }
    for (const { communicator, peer, sent } of channels()) {
      const key = `${rank} ${communicator?.id ?? ''}`;
      if (peer === null) counts.set(key, Math.max(counts.get(key) ?? 0, sent));
    }
  }
  return counts;
}
