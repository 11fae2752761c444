import { exactParts, type FloatFormat } from '../../../layout/wide-float';
import { absolute, add, compare, magnitudeOf, multiply, powerOfTwo, subtract, type Exact } from './exact';
import type { Verdict } from './operation';
import { isFiniteValue, normalExponent, overflowExponent, toDouble, type Real } from './real';

/** The bounds on a floating-point result of finite inputs, in any order and grouping. */
export interface ErrorBounds {
  readonly exact: Exact;
  /** The rounding error is at most a small multiple of this. */
  readonly scale: Exact;
  /** No partial result is larger than this. */
  readonly peak: Exact;
  /** How much an underflow on the way can grow afterwards. */
  readonly amplification: Exact;
  /** The most roundings that one input passes through. */
  readonly roundings: number;
}

/** Covers the rounding of the bound's own arithmetic. */
const MARGIN = 1 + 2 ** -20;

/**
 * Each rounding may be off by a whole unit in the last place, and may flush a subnormal to zero, since a
 * program can set either mode for the library too. So k roundings grow a value by (1 + ε)^k at most.
 */
export function judgeRounded(result: Real, errorBounds: ErrorBounds, format: FloatFormat): Verdict {
  const { exact, scale, peak, amplification, roundings } = errorBounds;
  const growth = Math.expm1(roundings * Math.log1p(2 ** (1 - format.precision))) * MARGIN;
  if (!Number.isFinite(growth)) return 'undecidable';
  const grown = (value: Exact): Exact => add(value, multiply(value, exactParts(growth)));
  const mayOverflow = magnitudeOf(grown(peak)) > overflowExponent(format);
  if (!isFiniteValue(result)) return mayOverflow ? 'overflowed' : 'wrong';
  const error = absolute(subtract(exactParts(result), exact));
  const rounding = multiply(scale, exactParts(growth));
  // This bound nearly always suffices. The sum below is slow, since it spans the type's whole exponent range.
  if (compare(error, rounding) <= 0) return 'right';
  const flushed = { significand: BigInt(2 * roundings), exponent: normalExponent(format) };
  if (compare(error, add(rounding, grown(multiply(flushed, amplification)))) <= 0) return 'right';
  return mayOverflow ? 'undecidable' : 'wrong';
}

/** The distance of a finite result from `exact`, in units in the last place of a value of size `scale`. */
export function ulpsFrom(result: Real, exact: Exact, format: FloatFormat, scale = exact): number {
  const unit = Math.max(magnitudeOf(scale), normalExponent(format) + 1) - format.precision;
  return toDouble(multiply(absolute(subtract(exactParts(result), exact)), powerOfTwo(-unit)));
}
