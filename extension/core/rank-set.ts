import { formatCount } from './wording';

/** No table or list shows more ranks than this at once. */
export const RANKS_PER_PAGE = 64;
const MAX_CHILDREN = 32;
/** A longer list is shortened: by strides where there are such, and else by a count. */
const MAX_RUNS = 12;
const MIN_STRIDED_RUN = 4;

interface Run {
  readonly first: number;
  last: number;
  step: number;
  count: number;
}

/** `0, 2–63`; of many ranks also `0–4094 in steps of 2`, or `3, 17, … and 1,200 more`. */
export function formatRanks(ranks: Iterable<number>): string {
  const ascending = [...Float64Array.from(new Set(ranks)).sort()];
  const plain = runsOf(ascending, false);
  const runs = plain.length > MAX_RUNS ? runsOf(ascending, true) : plain;
  const rest = runs.slice(MAX_RUNS).reduce((sum, { count }) => sum + count, 0);
  const list = runs.slice(0, MAX_RUNS).map(formatRun).join(', ');
  return rest > 0 ? `${list} and ${formatCount(rest)} more` : list;
}

/** `rank 1` or `ranks 0, 2–63`. */
export function nameRanks(ranks: Iterable<number>): string {
  const distinct = new Set(ranks);
  return `${distinct.size === 1 ? 'rank' : 'ranks'} ${formatRanks(distinct)}`;
}

function runsOf(ascending: readonly number[], strided: boolean): Run[] {
  const runs: Run[] = [];
  ascending.forEach((rank, index) => {
    const run = runs.at(-1);
    if (run && rank === run.last + run.step) {
      run.last = rank;
      run.count++;
      return;
    }
    const next = ascending.slice(index, index + MIN_STRIDED_RUN);
    const step = (next[1] ?? rank) - rank;
    const strides = next.length === MIN_STRIDED_RUN && next.every((other, at) => other === rank + at * step);
    runs.push({ first: rank, last: rank, step: strided && strides ? step : 1, count: 1 });
  });
  return runs;
}

function formatRun({ first, last, step, count }: Run): string {
  if (count === 1) return `${first}`;
  return count === 2 ? `${first}, ${last}` : `${first}–${last}${step > 1 ? ` in steps of ${step}` : ''}`;
}

export function inPages<Item>(items: readonly Item[], size = RANKS_PER_PAGE): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, page) =>
    items.slice(page * size, (page + 1) * size),
  );
}

/** How many ranks each child of a tree's row holds, if the row holds `total`. */
export function branchSize(total: number): number {
  let size = 1;
  while (total > size * MAX_CHILDREN) size *= MAX_CHILDREN;
  return size;
}

/** The distinct ranks, sorted. */
export function sortedRanks(ranks: Iterable<number>): number[] {
  return [...new Set(ranks)].sort((a, b) => a - b);
}

/** `Ranks 0, 2–63`. */
export function titleOfRanks(ranks: readonly number[]): string {
  return nameRanks(ranks).replace('r', 'R');
}
