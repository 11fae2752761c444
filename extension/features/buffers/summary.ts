import type { ScalarValue } from '../../layout/scalars';

export interface Extreme {
  readonly value: ScalarValue;
  /** The first row that has it. */
  readonly row: number;
}

/** One field over all rows. The extremes and the mean are those of its finite values. */
export interface FieldSummary {
  readonly finite: number;
  readonly nans: number;
  readonly infinities: number;
  /** NaN, and the extremes null, if no value is finite. */
  readonly mean: number;
  readonly min: Extreme | null;
  readonly max: Extreme | null;
  readonly envelope: Envelope;
}

/** The range of each run of `bucketRows` rows: enough to draw them all without losing a spike. */
export interface Envelope {
  readonly bucketRows: number;
  /** NaN for a run with no finite value. */
  readonly low: Float64Array;
  readonly high: Float64Array;
  /** How many of the run's values are NaN or infinite. */
  readonly notFinite: Float64Array;
}

export interface Histogram {
  readonly low: number;
  readonly binWidth: number;
  readonly counts: Float64Array;
}
