import type { Recording } from '../../core/recording';
import { leavesOf } from '../../layout/leaves';
import { toNumber } from '../../layout/scalars';
import type { Value } from '../../layout/values';
import { take } from '../buffers';
import { scalarsOf } from './cell-values';
import { readChunk } from './cells';
import { hasAllBuffers, type Reduction } from './reduction';
import { findReductions, type Search } from './search';

const MAX_POINTS = 1000;
const MAX_FIELDS = 64;

/** One scalar of a call site's result, call by call. */
export interface Trend {
  readonly calls: Float64Array;
  readonly result: Float64Array;
  /** The least and the greatest of the ranks' inputs; NaN where one is missing. */
  readonly low: Float64Array;
  readonly high: Float64Array;
  /** The names of a cell's scalars, if it has several. */
  readonly fields: readonly string[];
  /**
   * How many calls have a known result. If they are too many to plot, only the extremes of each interval are
   * returned.
   */
  readonly known: number;
  readonly made: number;
  readonly firstNonFinite: { readonly call: number; readonly value: number } | null;
}

interface Point {
  readonly call: number;
  readonly result: number;
  readonly low: number;
  readonly high: number;
}

export interface TrendQuery {
  readonly siteKey: string;
  /** The `Process.id` whose calls are followed. */
  readonly process: number;
  readonly cell: number;
  readonly field: number;
}

/** Follows a growing recording, reading each call once. */
export class TrendReader {
  private readonly points = new Map<string, Point>();
  private readonly finished = new Set<string>();
  private since: number | undefined;
  private fields: readonly string[] = [];

  constructor(
    private readonly recording: Recording,
    readonly query: TrendQuery,
  ) {}

  async read(work: Pick<Search, 'pacer' | 'onProgress'> = {}): Promise<Trend> {
    const { recording, query, since } = this;
    const process = recording.snapshot.processes.find(({ id }) => id === query.process);
    const search = { ...work, sites: [query.siteKey], processes: [query.process], since };
    for await (const reduction of findReductions(recording, { ...search, known: this.finished })) {
      await this.add(reduction);
    }
    return this.summary(process?.sites.find(({ site }) => site.key === query.siteKey)?.calls ?? 0);
  }

  private async add(reduction: Reduction): Promise<void> {
    const { cell, field, process } = this.query;
    const chunk = await readChunk(this.recording, reduction, cell, 1);
    const own = chunk.rows.find(({ member }) => member.process?.id === process);
    const capture = own?.member.send ?? own?.member.receive;
    if (!own || !capture) return;
    if (this.fields.length === 0 && chunk.cell.kind !== 'scalar') {
      this.fields = take(leavesOf(chunk.cell), MAX_FIELDS).map(({ path }) => path);
    }
    const numberOf = (value: Value | undefined): number => toNumber(scalarsOf(value)[field] ?? NaN);
    const holder = [own, ...chunk.rows].find(({ result }) => result.has(cell));
    if (holder && !Number.isNaN(capture.callNumber)) {
      const inputs = chunk.rows
        .filter(({ member }) => member.contributes)
        .map(({ input }) => numberOf(input.at(cell)));
      this.points.set(reduction.key, {
        call: capture.callNumber,
        result: numberOf(holder.result.at(cell)),
        low: inputs.reduce((a, b) => Math.min(a, b), Infinity),
        high: inputs.reduce((a, b) => Math.max(a, b), -Infinity),
      });
    }
    // Calls after the last complete one may still be in progress, so the next read starts with them.
    if (!hasAllBuffers(reduction)) return;
    this.finished.add(reduction.key);
    this.since = capture.time;
  }

  private summary(made: number): Trend {
    const all = [...this.points.values()].sort((a, b) => a.call - b.call);
    const shown = all.length > MAX_POINTS ? extremesOf(all) : all;
    const column = (name: keyof Point): Float64Array => Float64Array.from(shown, (point) => point[name]);
    const nonFinite = all.find(({ result }) => !Number.isFinite(result));
    return {
      calls: column('call'),
      result: column('result'),
      low: column('low'),
      high: column('high'),
      fields: this.fields,
      known: all.length,
      made: Math.max(made, all.length, all.at(-1)?.call ?? 0),
      firstNonFinite: nonFinite ? { call: nonFinite.call, value: nonFinite.result } : null,
    };
  }
}

/** Downsamples to each interval's minimum and maximum. Taking every n-th point would lose spikes and NaNs. */
function extremesOf(points: readonly Point[]): Point[] {
  const length = Math.ceil((2 * points.length) / MAX_POINTS);
  const kept = new Set(points.slice(0, 1));
  for (let first = 0; first < points.length; first += length) {
    const interval = points.slice(first, first + length);
    const least = interval.reduce((a, b) => (Number.isNaN(b.result) || b.result < a.result ? b : a));
    const greatest = interval.reduce((a, b) => (Number.isNaN(a.result) || b.result >= a.result ? b : a));
    for (const point of [least, greatest].sort((a, b) => a.call - b.call)) kept.add(point);
  }
  return [...new Set([...kept, ...points.slice(-1)])];
}
