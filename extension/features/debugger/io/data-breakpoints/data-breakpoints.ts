import { isDeepStrictEqual } from 'node:util';
import { remember } from '../../../../core/collections';
import { titleOfRanks } from '../../../../core/rank-set';
import type { Breakpoints } from '../breakpoints';
import type { Client } from '../client';
import { DataBreakpoint, type DataRequest } from './data-breakpoint';
import { PROBE_FUNCTION } from './probe-table';
import type { WantedData } from './rank-watchpoints';

const GATHER_MILLISECONDS = 200;

/** The session's data breakpoints. Each rank sets its own: see `RankWatchpoints`. */
export class DataBreakpoints implements WantedData {
  all: readonly DataBreakpoint[] = [];
  private readonly news = new Map<DataBreakpoint, Map<string | null, number[]>>();
  private gathering: NodeJS.Timeout | undefined;

  constructor(
    private readonly breakpoints: Breakpoints,
    private readonly client: Client,
  ) {}

  /** An unchanged breakpoint keeps its id, its hit counts and its place in each rank. */
  async replace(requests: readonly DataRequest[]): Promise<readonly DataBreakpoint[]> {
    const { breakpoints } = this;
    const old = new Set(this.all);
    const all = requests.map((request) => {
      const same = [...old].find((breakpoint) => isDeepStrictEqual(breakpoint.request, request));
      if (same && old.delete(same)) return same;
      return new DataBreakpoint(breakpoints.nextId(), request, () => breakpoints.jobSize);
    });
    this.all = all;
    await breakpoints.replace(
      'data',
      all.length > 0 ? [{ place: { kind: 'data', name: PROBE_FUNCTION } }] : [],
    );
    return all;
  }

  setState(breakpoint: DataBreakpoint, rank: number, whyUnset: string | null): void {
    if (breakpoint.states.get(rank) === whyUnset) return;
    breakpoint.states.set(rank, whyUnset);
    const byState = remember(this.news, breakpoint, () => new Map<string | null, number[]>());
    remember(byState, whyUnset, (): number[] => []).push(rank);
    this.gathering ??= setTimeout(() => this.report(), GATHER_MILLISECONDS).unref();
  }

  /** The editor shows a breakpoint's message only on hover, so the console says where one is not set. */
  private report(): void {
    for (const [breakpoint, byState] of this.news) {
      if (!this.all.includes(breakpoint)) continue;
      this.client.emit('breakpoint', { reason: 'changed', breakpoint: breakpoint.describe() });
      const { expression } = breakpoint.request.target;
      for (const [why, ranks] of byState) {
        if (why) this.client.say(`${titleOfRanks(ranks)}: no data breakpoint on ${expression}. ${why}`);
      }
    }
    this.news.clear();
    this.gathering = undefined;
  }
}
