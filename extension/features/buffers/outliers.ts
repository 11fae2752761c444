import { toNumber } from '../../layout/scalars';
import type { FieldSummary } from './summary';

const MIN_RANKS = 3;
/** The outlier threshold, in median absolute deviations: about five standard deviations of normal data. */
const OUTLIER_THRESHOLD = 7.5;
const ROUNDING = 1e-6;

const MEASURES = {
  mean: (summary: FieldSummary) => summary.mean,
  maximum: (summary: FieldSummary) => (summary.max ? toNumber(summary.max.value) : NaN),
  minimum: (summary: FieldSummary) => (summary.min ? toNumber(summary.min.value) : NaN),
};

/**
 * For each rank, why it is an outlier, or null. A rank is an outlier only if its distance from the median
 * rank is much larger than the spread between ranks, and larger than a typical rank's range of values.
 */
export function findOutliers(ranks: readonly FieldSummary[]): (string | null)[] {
  const nansAreRare = ranks.some(({ nans }) => nans === 0);
  const infinitiesAreRare = ranks.some(({ infinities }) => infinities === 0);
  const reasons = ranks.map(({ nans, infinities }): string | null => {
    if (nans > 0 && nansAreRare) return 'has NaN';
    return infinities > 0 && infinitiesAreRare ? 'has infinities' : null;
  });
  const measured = ranks.filter((rank) => rank.finite > 0);
  if (measured.length < MIN_RANKS) return reasons;
  const usualRange = median(measured.map((rank) => MEASURES.maximum(rank) - MEASURES.minimum(rank)));
  for (const [name, measure] of Object.entries(MEASURES)) {
    const middle = median(measured.map(measure));
    const spread = median(measured.map((rank) => Math.abs(measure(rank) - middle)));
    const limit = Math.max(OUTLIER_THRESHOLD * spread, usualRange, ROUNDING * Math.abs(middle));
    ranks.forEach((rank, index) => {
      const distance = measure(rank) - middle;
      if (Math.abs(distance) > limit) reasons[index] ??= `${distance > 0 ? 'high' : 'low'} ${name}`;
    });
  }
  return reasons;
}

function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] ?? NaN) / 2 + (sorted[Math.ceil(middle)] ?? NaN) / 2;
}
