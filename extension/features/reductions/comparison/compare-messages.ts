import { callOf } from '../../../core/calls';
import type { Capture } from '../../../core/capture';
import { capturePages } from '../../../core/capture-pages';
import type { Process } from '../../../core/job';
import type { Recording } from '../../../core/recording';
import type { Context } from './context';
import { compareMessagePair } from './message-pair';
import { Numbering } from './numbering';
import { pairPaths, pairsByKey, sumByRank, type Pairing, type PathPair } from './pair-paths';
import { Partners, type Place } from './partners';

/**
 * Compares what each rank sent, other than to a reduction. Two messages correspond if the same rank sent them by
 * the same path, with the same call number. Returns the pairing that was used.
 */
export async function compareMessages(context: Context): Promise<Pairing> {
  const { a, b, scope, pacer, tally, coverage, onProgress } = context;
  const pairing = pairPaths(a.snapshot, b.snapshot, 'messages');
  const chosen = pairing.pairs.filter((pair) => scope.mayHave(pair));
  const [pairsA, pairsB] = [pairsByKey(chosen, 'a'), pairsByKey(chosen, 'b')];
  const inB = new Map(chosen.map((pair, index) => [pair, { index, calls: sumByRank(pair.b) }]));
  const others = new Map(b.snapshot.processes.filter(({ mpi }) => mpi).map((each) => [each.rank, each]));
  const processes = chosen.length > 0 ? a.snapshot.processes.filter(({ mpi }) => mpi) : [];
  const isSampled = a.snapshot.dropped + b.snapshot.dropped > 0;

  const placeOf = async (
    capture: Capture,
    pair: PathPair | undefined,
    numbering: Numbering,
  ): Promise<Place | null> => {
    if (!pair) return null;
    // One line may set up several requests, each of which counts its own starts.
    const request = isStart(capture) ? `${capture.peer ?? ''} ${capture.tag ?? ''}` : '';
    return { series: `${inB.get(pair)?.index ?? ''} ${request}`, number: await numbering.of(capture, pair) };
  };
  for (const [index, process] of processes.entries()) {
    const other = others.get(process.rank);
    if (!other) continue;
    const [numberingA, numberingB] = [new Numbering(a, 'a'), new Numbering(b, 'b')];
    const partners = new Partners(sentBy(b, other, pairsB), (capture) =>
      placeOf(capture, pairsB.get(capture.site.key), numberingB),
    );
    const progress = (part: number): void => onProgress((index + part) / processes.length);
    for await (const capture of sentBy(a, process, pairsA, progress)) {
      if (pacer.due) await pacer.rest();
      const pair = pairsA.get(capture.site.key);
      const place = await placeOf(capture, pair, numberingA);
      if (!pair || !place) continue;
      // Looking for a call that B never made would read all of B into memory.
      if (!isStart(capture) && place.number > (inB.get(pair)?.calls.get(process.rank) ?? 0)) continue;
      const partner = await partners.take(place);
      if (!scope.hasCall(capture.callNumber) || (!partner && isSampled)) continue;
      coverage.see(pair, capture, place.number);
      if (!scope.has(capture.site, (partner ?? pair.b[0]).site)) continue;
      const outcome = partner ? await compareMessagePair(context, capture, partner) : 'absent';
      coverage.count(outcome, capture.time);
      if (typeof outcome !== 'string') tally.add(capture, capture.time, outcome);
    }
  }
  return pairing;
}

function isStart({ site }: Capture): boolean {
  return callOf(site).form === 'persistent';
}

async function* sentBy(
  recording: Recording,
  { id }: Process,
  sites: ReadonlyMap<string, unknown>,
  onProgress?: (fraction: number) => void,
): AsyncGenerator<Capture> {
  let read = 0;
  const filter = { processes: [id], sites: [...sites.keys()], direction: 'send' } as const;
  for await (const { captures, remaining } of capturePages(recording, filter)) {
    yield* captures;
    read += captures.length;
    onProgress?.(read / (read + remaining));
  }
}
