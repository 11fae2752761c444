import type { Accuracy, Verdict } from './reducers/operation';

/** Empty for a result that needs no remark. */
export const VERDICT_REMARKS: Readonly<Record<Verdict, string>> = {
  right: '',
  'nan-input': 'an input is NaN',
  'nan-arose': 'NaN arose',
  overflowed: 'overflowed',
  wrapped: 'wrapped',
  saturated: 'saturated',
  wrong: 'wrong',
  differs: 'differs from the replay',
  undecidable: 'cannot be checked',
};

export function formatUlps({ ulps }: Accuracy): string {
  const shown = Number(ulps.toPrecision(3));
  return `${shown >= 1e6 ? shown.toExponential() : shown} ${shown === 1 ? 'ULP' : 'ULPs'}`;
}

export function formatCancellation(digits: number): string {
  if (digits === Infinity) return 'total: the terms cancel to zero';
  return digits < 0.05 ? 'none' : `${digits.toFixed(1)} decimal digits`;
}
