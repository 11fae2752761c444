/** `significand` × 2^`exponent`: any finite float or integer, and any sum or product of them, held exactly. */
export interface Exact {
  readonly significand: bigint;
  readonly exponent: number;
}

export const ZERO: Exact = { significand: 0n, exponent: 0 };
export const ONE: Exact = { significand: 1n, exponent: 0 };

export function powerOfTwo(exponent: number): Exact {
  return { significand: 1n, exponent };
}

export function add(a: Exact, b: Exact): Exact {
  if (a.significand === 0n) return b;
  if (b.significand === 0n) return a;
  const [low, high] = a.exponent <= b.exponent ? [a, b] : [b, a];
  const significand = low.significand + (high.significand << BigInt(high.exponent - low.exponent));
  return { significand, exponent: low.exponent };
}

export function negate({ significand, exponent }: Exact): Exact {
  return { significand: -significand, exponent };
}

export function subtract(a: Exact, b: Exact): Exact {
  return add(a, negate(b));
}

export function multiply(a: Exact, b: Exact): Exact {
  return { significand: a.significand * b.significand, exponent: a.exponent + b.exponent };
}

export function absolute(value: Exact): Exact {
  return value.significand < 0n ? negate(value) : value;
}

export function signOf({ significand }: Exact): number {
  return significand < 0n ? -1 : Number(significand > 0n);
}

function bitLength(integer: bigint): number {
  if (integer === 0n) return 0;
  const hex = (integer < 0n ? -integer : integer).toString(16);
  return 4 * (hex.length - 1) + 32 - Math.clz32(parseInt(hex.charAt(0), 16));
}

/** The k for which 2^(k−1) ≤ |value| < 2^k. */
export function magnitudeOf(value: Exact): number {
  return value.significand === 0n ? -Infinity : bitLength(value.significand) + value.exponent;
}

export function compare(a: Exact, b: Exact): number {
  const sign = signOf(a);
  if (sign !== signOf(b) || sign === 0) return Math.sign(sign - signOf(b));
  // Magnitudes first: a long product's exponent is too large to align.
  return sign * Math.sign(magnitudeOf(a) - magnitudeOf(b)) || signOf(subtract(a, b));
}

/** Rounded to odd, so that rounding it again to fewer bits is still correct. */
export function shorten(value: Exact, precision: number): Exact {
  const excess = bitLength(value.significand) - precision;
  if (excess <= 0) return value;
  const floor = value.significand >> BigInt(excess);
  const inexact = floor << BigInt(excess) !== value.significand;
  return { significand: inexact ? floor | 1n : floor, exponent: value.exponent + excess };
}

/** Rounded to odd, at `precision` bits or more. */
export function divide(a: Exact, b: Exact, precision: number): Exact {
  const shift = Math.max(0, precision + bitLength(b.significand) - bitLength(a.significand));
  const [dividend, divisor] = [absolute(a).significand << BigInt(shift), absolute(b).significand];
  const quotient = (dividend / divisor) | (dividend % divisor === 0n ? 0n : 1n);
  return { significand: quotient * BigInt(signOf(a) * signOf(b)), exponent: a.exponent - b.exponent - shift };
}

/** The logarithm of the absolute value. */
export function log2(value: Exact): number {
  const { significand, exponent } = shorten(absolute(value), 53);
  return Math.log2(Number(significand)) + exponent;
}
