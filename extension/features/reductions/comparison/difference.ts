import type { SourceLocation, StackFrame } from '../../../core/source';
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

/** What differs, the most telling first. */
export const KINDS = [
  /** A floating-point value, beyond rounding. */
  'float',
  /** The buffer's length. */
  'size',
  'integer',
  /** Text, or data of no stated type. */
  'bytes',
  'rounding',
  /** A time that the program measured. */
  'timer',
] as const;
export type Kind = (typeof KINDS)[number];

export interface Difference {
  readonly kind: Kind;
  readonly call: string;
  readonly location: SourceLocation | null;
  /** The launches of A and B, where a run has several. */
  readonly world?: number;
  readonly worldB?: number;
  readonly rank: number;
  readonly element: number;
  /** Null where one run's buffer is shorter than the other's. */
  readonly a: JsonValue;
  readonly b: JsonValue;
  readonly callNumber: number;
  readonly cause: Cause;
  readonly explanation: string;
}

/** A difference, with what a view needs to show it and to find it in the first recording. */
export interface ShownDifference {
  readonly difference: Difference;
  /** The line, and what tells the call's path from the line's others. */
  readonly place: string;
  readonly stack: readonly StackFrame[];
  /** Which launches are compared, in words. */
  readonly launches?: string;
  readonly siteKey: string;
  readonly process: number;
  /** A reduction's cell, or a message's `Capture.id`. */
  readonly in: { readonly cell: number } | { readonly capture: number };
  /** `2`, or `2[5]` for a scalar within an element. */
  readonly element: string;
  readonly textA: string;
  readonly textB: string;
}

/** How far apart the floats of one call path are, call by call. */
export interface Growth {
  readonly call: string;
  readonly location: SourceLocation | null;
  readonly place: string;
  /** Of a long run, the largest of each stretch. `relative` is a fraction of the values' size. */
  readonly points: readonly { readonly callNumber: number; readonly relative: number }[];
  /** The first call that differs beyond rounding. */
  readonly from: number;
}

export interface Counts {
  readonly compared: number;
  readonly differing: number;
  /** Of those compared, the ones with a buffer that was cut or not kept. */
  readonly inPart: number;
  /** Both runs made at least so many more, which could not be compared. */
  readonly missed: number;
}

export interface Comparison {
  /**
   * The most telling difference on each line. The one to start from is first: the earliest `float`, if there is
   * one. The others are in the order of the first run.
   */
  readonly differences: readonly ShownDifference[];
  /** The first reduction that differs in any way. */
  readonly earliest: ShownDifference | null;
  /** The first difference of rounding, if it comes before the first `float`. */
  readonly rounding: ShownDifference | null;
  readonly growth: Growth | null;
  readonly reductions: Counts;
  readonly messages: Counts;
  /** Every chosen call that both runs made was compared, whole. */
  readonly complete: boolean;
  /** That holds at least for the calls before the first of `differences`. */
  readonly completeBefore: boolean;
  /** One run made calls that the other did not. */
  readonly callsDiffer: boolean;
  /** What was not compared and why, in sentences. */
  readonly uncompared: readonly string[];
}
