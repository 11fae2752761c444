import type { SourceLocation } from '../../../core/source';
import type { JsonValue } from '../../../layout/values';

/** Floats agree within `absolute + relative × the larger size`. With both at zero they must be identical. */
export interface Tolerance {
  readonly relative: number;
  readonly absolute: number;
}

export const BITWISE: Tolerance = { relative: 0, absolute: 0 };

export type Cause =
  /** The ranks' inputs already differed. */
  | 'inputs'
  /** The same values went in, and only the order of combining them differed. */
  | 'order'
  /** The work was divided differently, and the exact totals agree up to rounding. */
  | 'rounding'
  /** The same values went in, and no order explains the difference. */
  | 'library'
  | 'unknown';

export interface Difference {
  readonly call: string;
  readonly location: SourceLocation | null;
  /** The launches of A and B, where a run has several. */
  readonly world?: number;
  readonly worldB?: number;
  readonly rank: number;
  readonly element: number;
  /** Null where one run's result is shorter than the other's. */
  readonly a: JsonValue;
  readonly b: JsonValue;
  readonly callNumber: number;
  readonly cause: Cause;
  readonly explanation: string;
}

/** A difference, with what a view needs to show it and to find it in the first recording. */
export interface ShownDifference {
  readonly difference: Difference;
  readonly place: string;
  /** Which launches are compared, in words. */
  readonly launches?: string;
  readonly siteKey: string;
  readonly process: number;
  readonly cell: number;
  readonly textA: string;
  readonly textB: string;
}

export interface Comparison {
  /** The first difference on each line, in the order of the first run. */
  readonly differences: readonly ShownDifference[];
  readonly compared: number;
  readonly differing: number;
  /** What was not compared and why, in sentences. */
  readonly uncompared: readonly string[];
}
