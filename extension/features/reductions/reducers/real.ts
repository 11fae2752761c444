import type { ScalarLayout } from '../../../core/layout';
import { formatScalar } from '../../../layout/format';
import type { ScalarValue } from '../../../layout/scalars';
import {
  BINARY128,
  exactParts,
  floatFromBits,
  floatToBits,
  HALF,
  WideFloat,
  X87,
  type FloatFormat,
} from '../../../layout/wide-float';
import { compare, log2, magnitudeOf, signOf, type Exact } from './exact';

export type Real = number | bigint | WideFloat;

export const SINGLE: FloatFormat = { precision: 24, exponentBits: 8, storesLeadingBit: false };
export const DOUBLE: FloatFormat = { precision: 53, exponentBits: 11, storesLeadingBit: false };

const MAX_INTEGER_BITS = 256;

export function realOf(value: ScalarValue): Real {
  return typeof value === 'boolean' ? Number(value) : value;
}

export function formatOf({ encoding, size }: ScalarLayout): FloatFormat {
  if (encoding === 'x87') return X87;
  return { 2: HALF, 4: SINGLE, 8: DOUBLE }[size] ?? BINARY128;
}

/** Every finite value of the format is below 2 to this power. */
export function overflowExponent({ exponentBits }: FloatFormat): number {
  return 2 ** (exponentBits - 1);
}

/** The smallest normal value of the format is 2 to this power. */
export function normalExponent(format: FloatFormat): number {
  return 2 - overflowExponent(format);
}

export function isNaNValue(value: unknown): boolean {
  return Number.isNaN(value);
}

export function isFiniteValue(value: ScalarValue): boolean {
  return typeof value !== 'number' || Number.isFinite(value);
}

export function isNegative(value: Real): boolean {
  return value instanceof WideFloat ? value.significand < 0n : value < 0 || Object.is(value, -0);
}

/** Exact across types. The two zeros are equal, and a NaN gives NaN. */
export function compareReals(a: Real, b: Real): number {
  if (!(a instanceof WideFloat) && !(b instanceof WideFloat)) {
    if (isNaNValue(a) || isNaNValue(b)) return NaN;
    return a < b ? -1 : Number(a > b);
  }
  if (!isFiniteValue(a)) return Math.sign(Number(a));
  if (!isFiniteValue(b)) return -Math.sign(Number(b));
  return compare(exactParts(a), exactParts(b));
}

/** Rounds to nearest, ties to even, with the format's subnormals and infinities. */
export function roundTo(value: Exact, format: FloatFormat): number | WideFloat {
  const magnitude = magnitudeOf(value);
  if (magnitude < normalExponent(format) - format.precision) return signOf(value) < 0 ? -0 : 0;
  const bits =
    magnitude > overflowExponent(format)
      ? null
      : floatToBits(new WideFloat(value.significand, value.exponent, format), format);
  return bits === null ? signOf(value) * Infinity : floatFromBits(bits, format);
}

export function toDouble(value: Exact): number {
  return Number(roundTo(value, DOUBLE));
}

/** `value` must be an integer, and small enough for a bigint. */
export function toInteger({ significand, exponent }: Exact): bigint {
  return significand << BigInt(exponent);
}

/** An integer in full while it is of a readable length; anything else to six digits, at any magnitude. */
export function formatExact(value: Exact, whole = false): string {
  const magnitude = magnitudeOf(value);
  if (value.significand === 0n) return '0';
  if (whole && magnitude <= MAX_INTEGER_BITS) return String(toInteger(value));
  if (Math.abs(magnitude) < 1000) return `${whole ? 'about ' : ''}${toDouble(value)}`;
  const digits = log2(value) * Math.log10(2);
  const leading = Number((signOf(value) * 10 ** (digits - Math.floor(digits))).toPrecision(6));
  return `about ${leading}e${digits < 0 ? '' : '+'}${Math.floor(digits)}`;
}

export function formatReal(value: Real | null): string {
  return value === null ? 'none' : formatScalar(value);
}
