import { callOf } from '../../../core/calls';
import type { Capture } from '../../../core/capture';
import { capturePages } from '../../../core/capture-pages';
import { remember } from '../../../core/collections';
import type { Process } from '../../../core/job';
import type { Recording } from '../../../core/recording';
import { isOneToOne, type Path, type PathPair } from './pair-paths';

/** Numbers one run's calls so that a number means the same call in the other run. */
export class Numbering {
  private readonly counted = new Map<PathPair, Map<number, Promise<Map<number, number>>>>();

  constructor(
    private readonly recording: Recording,
    private readonly run: 'a' | 'b',
  ) {}

  /** NaN if the recording does not tell. */
  async of({ process, callId, callNumber }: Capture, pair: PathPair): Promise<number> {
    if (isOneToOne(pair)) return callNumber;
    const byProcess = remember(this.counted, pair, () => new Map<number, Promise<Map<number, number>>>());
    return (
      (await remember(byProcess, process.id, () => this.count(process, pair[this.run]))).get(callId) ?? NaN
    );
  }

  /** Each path has numbers of its own. Together they can be counted only until one lacks a call. */
  private async count(process: Process, paths: readonly Path[]): Promise<Map<number, number>> {
    const times = new Map<number, number>();
    const unbroken = new Map<string, Capture>();
    const filter = { processes: [process.id], sites: paths.map(({ site }) => site.key) };
    for await (const { captures } of capturePages(this.recording, filter)) {
      for (const capture of captures) {
        times.set(capture.callId, capture.time);
        if (capture.callNumber === (unbroken.get(capture.site.key)?.callNumber ?? 0) + 1)
          unbroken.set(capture.site.key, capture);
      }
    }
    let end = Infinity;
    for (const { site, byRank } of process.dropped > 0 ? paths : []) {
      const { callNumber = 0, time = -Infinity } = unbroken.get(site.key) ?? {};
      if (callOf(site).form === 'persistent') end = -Infinity;
      else if (callNumber < (byRank.get(process.rank)?.calls ?? 0)) end = Math.min(end, time);
    }
    return new Map([...times].filter(([, time]) => time <= end).map(([id], index) => [id, index + 1]));
  }
}
