import { callOf } from '../../../core/calls';
import type { Capture } from '../../../core/capture';
import { remember } from '../../../core/collections';
import type { SiteTotals } from '../../../core/job';
import type { Counts } from './difference';
import type { Outcome } from './outcome';
import { mostCalls, sumByRank, type Path, type PathPair } from './pair-paths';
import type { Scope } from './scope';

/** What was seen of one rank's calls on one pair of paths. */
interface Track {
  seen: number;
  bytes: number;
  /** The last call up to which none was missed. */
  unbroken: { readonly number: number; readonly time: number };
}

/** Counts the reductions, or the messages, that were compared, and works out how many were not. */
export class Coverage {
  readonly counts = { compared: 0, differing: 0, inPart: 0, absent: 0, unlike: 0 };
  private readonly tracks = new Map<PathPair, Map<number, Track>>();
  private firstGap = Infinity;

  constructor(
    private readonly of: 'reductions' | 'messages',
    private readonly scope: Scope,
  ) {}

  count(outcome: Outcome, time: number): void {
    if (typeof outcome === 'string') {
      this.counts[outcome]++;
    } else {
      this.counts.compared++;
      this.counts.differing += Number(outcome.differences.size > 0);
      this.counts.inPart += Number(outcome.inPart);
    }
    if (typeof outcome === 'string' || outcome.inPart) this.firstGap = Math.min(this.firstGap, time);
  }

  /** One rank's part in a call that was counted. */
  see(pair: PathPair, { process, size, time }: Capture, number: number): void {
    const ranks = remember(this.tracks, pair, () => new Map<number, Track>());
    const track = remember(ranks, process.rank, () => this.newTrack());
    track.seen++;
    track.bytes += size;
    if (number === track.unbroken.number + 1) track.unbroken = { number, time };
  }

  /**
   * `unseen` calls are a lower bound. `gapAt` is the time in run A from which something went uncompared. Only
   * `pairs` in which calls can be missing are to be given.
   */
  result(pairs: readonly PathPair[]): { counts: Counts; unseen: number; gapAt: number } {
    let [unseen, gapAt] = [0, this.firstGap];
    for (const pair of pairs) {
      const byRank = [...this.expected(pair)].map(([rank, calls]) => {
        const { seen, unbroken } = this.tracks.get(pair)?.get(rank) ?? this.newTrack();
        if (seen < calls) gapAt = Math.min(gapAt, unbroken.time);
        return Math.max(0, calls - seen);
      });
      // All ranks of a reduction count it.
      const combine = this.of === 'messages' ? (x: number, y: number) => x + y : Math.min;
      if (byRank.length > 0) unseen += byRank.reduce((x, y) => combine(x, y));
    }
    const { compared, differing, inPart, absent, unlike } = this.counts;
    return { counts: { compared, differing, inPart, missed: unseen + absent + unlike }, unseen, gapAt };
  }

  private newTrack(): Track {
    return { seen: 0, bytes: 0, unbroken: { number: this.scope.firstCall - 1, time: -Infinity } };
  }

  /** By rank, the chosen calls with data that both runs made. */
  private expected(pair: PathPair): Map<number, number> {
    const { scope, of } = this;
    const isPersistent = callOf(pair.a[0].site).form === 'persistent';
    const callsOf = (paths: readonly Path[]): Map<number, number> => {
      const [calls, bytes] = [sumByRank(paths), sumByRank(paths, ({ bytesSent }) => bytesSent)];
      const sending = sumByRank(paths, callsWithData);
      return new Map(
        [...calls].map(([rank, made]) => {
          const [withData, sent] = [sending.get(rank) ?? 0, bytes.get(rank) ?? 0];
          if (!isPersistent || sent === 0) return [rank, Math.min(withData, scope.callsAmong(made))];
          // The totals count a request once, and its bytes at each start.
          const track = this.tracks.get(pair)?.get(rank);
          const starts = track?.bytes ? (sent * track.seen) / track.bytes : withData;
          return [rank, Math.round(withData * scope.callsAmong(starts / withData))];
        }),
      );
    };
    const [a, b] = [callsOf(pair.a), callsOf(pair.b)];
    // With another rank count, a rank's reductions are those of any rank.
    const ofAny = of === 'reductions' && a.size !== b.size ? scope.callsAmong(mostCalls(pair.b)) : 0;
    return new Map(
      [...a]
        .filter(([, calls]) => calls > 0)
        .map(([rank, calls]) => [rank, Math.min(calls, b.get(rank) ?? ofAny)]),
    );
  }
}

function callsWithData({ peers }: SiteTotals): number {
  return peers.reduce((sum, { calls, bytesSent }) => sum + (bytesSent > 0 ? calls : 0), 0);
}
