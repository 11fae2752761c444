import { inPages, RANKS_PER_PAGE } from '../../core/rank-set';
import { shortNumber } from '../../layout/format';
import { toNumber } from '../../layout/scalars';
import type { AcrossRanks, RangeStatistics, RankStatistics } from './shown';
import type { FieldSummary } from './summary';

const MAX_OUTLIERS = 8;

export interface MeasuredRank extends RankStatistics {
  readonly summary: FieldSummary | null;
}

/** Statistics for each rank in the range that contains `process`, and one combined row for each range. */
export function showAcross(all: readonly MeasuredRank[], process: number): AcrossRanks {
  const pages = inPages(all);
  const page = pages.find((ranks) => ranks.some((rank) => rank.process === process)) ?? pages[0] ?? [];
  const outliers = all.flatMap(({ outlier, ...rank }) =>
    outlier === null ? [] : [{ process: rank.process, label: rank.label, outlier }],
  );
  return {
    ranks: page.map((rank) => ({ ...rank, summary: undefined })),
    ranges: all.length > RANKS_PER_PAGE ? pages.map(combine) : [],
    total: all.length,
    outliers: outliers.slice(0, MAX_OUTLIERS),
    outlierCount: outliers.length,
  };
}

function combine(ranks: readonly MeasuredRank[]): RangeStatistics {
  const sum = (part: (summary: FieldSummary) => number): number =>
    ranks.reduce((total, { summary }) => total + (summary ? part(summary) : 0), 0);
  const [finite, nans, infinities] = [sum((s) => s.finite), sum((s) => s.nans), sum((s) => s.infinities)];
  const column = (value: (summary: FieldSummary) => number): Float64Array =>
    Float64Array.from(ranks, ({ summary }) => (summary ? value(summary) : NaN));
  const low = column(({ min }) => (min ? toNumber(min.value) : NaN));
  const high = column(({ max }) => (max ? toNumber(max.value) : NaN));
  const holderOf = (values: Float64Array, best: (...values: number[]) => number): MeasuredRank | undefined =>
    ranks[values.indexOf(best(...values.filter((value) => !Number.isNaN(value))))];
  const outliers = ranks.filter(({ outlier }) => outlier !== null);
  const measured = ranks.filter(({ statistics }) => statistics);
  return {
    process: (outliers[0] ?? ranks[0])?.process ?? 0,
    label:
      ranks.length > 1 ? `${ranks[0]?.label ?? ''}–${ranks.at(-1)?.label ?? ''}` : (ranks[0]?.label ?? ''),
    statistics: {
      path: measured[0]?.statistics?.path ?? '',
      count: finite + nans + infinities,
      nans,
      infinities,
      mean: finite > 0 ? shortNumber(sum((s) => (s.finite > 0 ? s.mean * (s.finite / finite) : 0))) : '',
      min: holderOf(low, Math.min)?.statistics?.min ?? null,
      max: holderOf(high, Math.max)?.statistics?.max ?? null,
      envelope: { bucketRows: 1, low, high, notFinite: column((s) => s.nans + s.infinities) },
    },
    outliers: outliers.length,
    missing: ranks.length - measured.length,
    cut: ranks.some(({ cut }) => cut),
    callNumbers: [...new Set(ranks.flatMap(({ callNumber }) => callNumber ?? []))],
  };
}
