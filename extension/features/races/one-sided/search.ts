import { groupBy } from '../../../core/collections';
import type { Epochs } from '../../../core/one-sided';
import type { Pacer } from '../../../core/pacer';
import {
  type Alike,
  alikeOf,
  type Conflict,
  conflictOf,
  type SharedBytes,
  sharedBytes,
  signatureOf,
} from './conflicts';
import type { LockOrder } from './lock-order';
import { type Access, isLocked } from './rank-history';

/** For one batch of accesses, a second or so. Only thousands of different accesses to the same bytes need more. */
const MAX_STEPS = 5_000_000;

/** Two accesses that conflict. `a` began first. */
export interface Race {
  readonly a: Access;
  readonly b: Access;
  readonly conflict: Conflict;
  readonly shared: SharedBytes;
}

type Pair = readonly [Access, Access];
/** Two of the accesses that nothing orders, or else two whose order is not known. */
type Found = { pair: Pair; isCertain: boolean } | undefined;

/** Finds the races among accesses to one rank's part of a window. */
export class RaceSearch {
  readonly races: Race[] = [];
  /** Those that may be ordered by something that was not recorded. */
  readonly doubts: Race[] = [];
  private steps = 0;
  /** Pairs of ranks and sites that need no more looking at, or only for a certain race. */
  private readonly found = new Map<string, boolean>();

  constructor(
    private readonly order: LockOrder,
    private readonly pacer: Pacer,
  ) {}

  get gaveUp(): boolean {
    return this.steps > MAX_STEPS;
  }

  /** The accesses are all under locks, or all in one epoch. Returns whether any two conflict. */
  async among(accesses: readonly Access[], unit: number): Promise<boolean> {
    const [first] = accesses;
    if (!first || accesses.length < 2) return false;
    return this.search(accesses, unit, isLocked(first.record) ? (a, b) => this.underLocks(a, b) : inOneEpoch);
  }

  /** The accesses are between fences, and some stand for a series. */
  amongSeries(accesses: readonly Access[], unit: number): Promise<boolean> {
    return this.search(accesses, unit, (a, b) => this.inSeries(a, b));
  }

  private async search(
    accesses: readonly Access[],
    unit: number,
    find: (a: Alike, b: Alike) => Found,
  ): Promise<boolean> {
    const groups = [...groupBy(accesses, signatureOf).values()].map((group) => alikeOf(group, unit));
    let conflicts = false;
    let overlapping: Alike[] = [];
    for (const group of groups.sort((a, b) => a.start - b.start)) {
      if (this.gaveUp) break;
      overlapping = overlapping.filter(({ end }) => end > group.start);
      overlapping.push(group);
      for (const other of overlapping) conflicts = this.compare(other, group, find) || conflicts;
      if (this.pacer.due) await this.pacer.rest();
    }
    return conflicts;
  }

  private compare(first: Alike, second: Alike, find: (a: Alike, b: Alike) => Found): boolean {
    this.steps++;
    const conflict = conflictOf(first, second);
    const found = conflict && find(first, second);
    if (!found) return false;
    const { pair, isCertain } = found;
    const key = pair.map(({ origin, record }) => `${origin.process.rank} ${record.site.key}`).join();
    const wasCertain = this.found.get(key);
    if (wasCertain === true || wasCertain === isCertain) return true;
    this.steps += first.runs.length + second.runs.length;
    const shared = sharedBytes(first, second, conflict);
    if (!shared) return false;
    this.found.set(key, isCertain);
    const [a, b] = beganFirst(...pair) ? pair : [pair[1], pair[0]];
    (isCertain ? this.races : this.doubts).push({ a, b, conflict, shared });
    return true;
  }

  /** If an access is ordered with the other rank's that are next to it in time, it is with all of them. */
  private underLocks({ accesses: xs }: Alike, { accesses: ys }: Alike): Found {
    let doubt: Found;
    const latest: (Access | undefined)[] = [undefined, undefined];
    for (let left = 0, right = xs === ys ? ys.length : 0; ; this.steps++) {
      const [x, y] = [xs[left], ys[right]];
      const side = x && (!y || beganFirst(x, y)) ? 0 : 1;
      const access = side === 0 ? x : y;
      if (!access) return doubt;
      if (side === 0) left++;
      else right++;
      const before = latest[xs === ys ? 0 : 1 - side];
      latest[side] = access;
      if (!before) continue;
      const forwards = this.order.precedes(before, access);
      const backwards = forwards === 'yes' ? forwards : this.order.precedes(access, before);
      if (forwards === 'no' && backwards === 'no') return { pair: [before, access], isCertain: true };
      if (backwards !== 'yes') doubt ??= { pair: [before, access], isCertain: false };
    }
  }

  private inSeries(first: Alike, second: Alike): Found {
    for (const [xs, ys] of [
      [first.accesses, second.accesses],
      [second.accesses, first.accesses],
    ] as const) {
      for (const a of xs) {
        const { series } = a.record;
        if (!series || this.gaveUp) continue;
        this.steps += ys.length;
        const b = ys.find((other) => {
          const { epoch, series: others } = other.record;
          // A rank's series also stand for its accesses that have records of their own.
          if (other === a || (other.origin === a.origin && !others)) return false;
          return shareEpoch(series, others ?? { first: epoch, last: epoch, stride: 1 });
        });
        if (b) return { pair: [a, b], isCertain: true };
      }
    }
    return undefined;
  }
}

function inOneEpoch({ accesses: xs }: Alike, { accesses: ys }: Alike): Found {
  const other = xs === ys ? ys[1] : ys[0];
  return other && { pair: [xs[0], other], isCertain: true };
}

function beganFirst(a: Access, b: Access): boolean {
  if (a.origin === b.origin) return a.serial < b.serial;
  const clock = a.origin.process.host === b.origin.process.host ? 'ticks' : 'seconds';
  return a.record[clock] <= b.record[clock];
}

const MAX_STRIDE_TRIED = 4096;

export function shareEpoch(a: Epochs, b: Epochs): boolean {
  const [wide, narrow] = a.stride > b.stride ? [a, b] : [b, a];
  const from = wide.first + Math.ceil((Math.max(a.first, b.first) - wide.first) / wide.stride) * wide.stride;
  // The remainders repeat after this many steps.
  const last = Math.min(a.last, b.last, from + wide.stride * Math.min(narrow.stride, MAX_STRIDE_TRIED));
  for (let epoch = from; epoch <= last; epoch += wide.stride)
    if ((epoch - narrow.first) % narrow.stride === 0) return true;
  return false;
}
