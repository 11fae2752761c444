import { memoized } from '../core/collections';

export interface FloatFormat {
  /** Bits of the significand, with the leading one. */
  readonly precision: number;
  readonly exponentBits: number;
  /** x87 stores the leading bit; the IEEE formats imply it. */
  readonly storesLeadingBit: boolean;
}

export const HALF: FloatFormat = { precision: 11, exponentBits: 5, storesLeadingBit: false };
export const X87: FloatFormat = { precision: 64, exponentBits: 15, storesLeadingBit: true };
export const BINARY128: FloatFormat = { precision: 113, exponentBits: 15, storesLeadingBit: false };

/** A finite `long double` or binary128 that no double equals: exactly `significand × 2^exponent`. */
export class WideFloat {
  constructor(
    readonly significand: bigint,
    readonly exponent: number,
    readonly format: FloatFormat,
  ) {}

  /** The nearest double. */
  toNumber(): number {
    const { kept, exponent } = rounded(magnitudeOf(this.significand), this.exponent, 53, -1074);
    // 2 ** exponent alone can leave the range although the product does not.
    const half = Math.trunc(exponent / 2);
    return (this.significand < 0n ? -1 : 1) * Number(kept) * 2 ** half * 2 ** (exponent - half);
  }

  /** The shortest decimal that reads back as this number in its format. */
  toString(): string {
    return shortestDecimal(this.significand, this.exponent, this.format);
  }
}

/** A finite value as `significand × 2^exponent`, exactly. */
export function exactParts(value: number | bigint | WideFloat): { significand: bigint; exponent: number } {
  if (value instanceof WideFloat) return value;
  if (typeof value === 'bigint') return { significand: value, exponent: 0 };
  if (!Number.isFinite(value)) throw new RangeError(`${value} is not finite.`);
  let [scaled, exponent] = [value, 0];
  for (; !Number.isInteger(scaled); exponent -= 32) scaled *= 2 ** 32;
  return { significand: BigInt(scaled), exponent };
}

/** A plain number whenever a double holds the value exactly. */
export function floatFromBits(bits: bigint, format: FloatFormat): number | WideFloat {
  const { fractionBits, maximumBiased, leastExponent, leadingBit } = geometryOf(format);
  const fraction = BigInt.asUintN(fractionBits, bits);
  const biased = Number(BigInt.asUintN(format.exponentBits, bits >> BigInt(fractionBits)));
  const sign = (bits >> BigInt(fractionBits + format.exponentBits)) & 1n ? -1 : 1;
  // An x87 number whose stored leading bit contradicts its exponent is invalid, and the hardware says NaN.
  if (format.storesLeadingBit && biased !== 0 && !(fraction & leadingBit)) return NaN;
  if (biased === maximumBiased) return fraction & (leadingBit - 1n) ? NaN : sign * Infinity;
  const magnitude = biased === 0 ? fraction : fraction | leadingBit;
  if (magnitude === 0n) return sign * 0;
  const exponent = leastExponent + Math.max(0, biased - 1);
  const wide = new WideFloat(BigInt(sign) * magnitude, exponent, format);
  // Most have more bits than a double, which is quick to see.
  if (biased !== 0 && format.precision > 53 && BigInt.asUintN(format.precision - 53, magnitude)) return wide;
  const nearest = wide.toNumber();
  return Number.isFinite(nearest) && rounded(magnitude, exponent, 53, -1074).exact ? nearest : wide;
}

/** Rounds to nearest, ties to even; null if a finite value is too large for the format. */
export function floatToBits(value: number | bigint | WideFloat, format: FloatFormat): bigint | null {
  const { fractionBits, maximumBiased, leastExponent, leadingBit } = geometryOf(format);
  const assemble = (negative: boolean, biased: number, significand: bigint): bigint =>
    (BigInt(biased + (negative ? maximumBiased + 1 : 0)) << BigInt(fractionBits)) |
    BigInt.asUintN(fractionBits, significand);
  if (typeof value === 'number' && !Number.isFinite(value)) {
    return assemble(value < 0, maximumBiased, leadingBit | (Number.isNaN(value) ? leadingBit >> 1n : 0n));
  }
  const { significand, exponent } = exactParts(value);
  const result = rounded(magnitudeOf(significand), exponent, format.precision, leastExponent);
  const biased = result.kept & leadingBit ? result.exponent - leastExponent + 1 : 0;
  if (biased >= maximumBiased) return null;
  return assemble(significand < 0n || Object.is(value, -0), biased, result.kept);
}

/** With `digits` significant digits, as `Number.toExponential(digits - 1)` would write it. */
export function exponentialOf(value: WideFloat, digits: number): string {
  const { text, power } = decimalDigits(magnitudeOf(value.significand), value.exponent, digits);
  return (value.significand < 0n ? '-' : '') + scientific(text, power);
}

interface Geometry {
  readonly fractionBits: number;
  readonly maximumBiased: number;
  /** The exponent of the smallest subnormal number. */
  readonly leastExponent: number;
  readonly leadingBit: bigint;
}

const geometryOf = memoized(({ precision, exponentBits, storesLeadingBit }: FloatFormat): Geometry => ({
  fractionBits: storesLeadingBit ? precision : precision - 1,
  maximumBiased: 2 ** exponentBits - 1,
  leastExponent: 3 - 2 ** (exponentBits - 1) - precision,
  leadingBit: 1n << BigInt(precision - 1),
}));

function magnitudeOf(value: bigint): bigint {
  return value < 0n ? -value : value;
}

function bitLength(value: bigint): number {
  return value.toString(2).length;
}

/** To the nearest whole number, ties to even. */
function divideRounding(numerator: bigint, denominator: bigint): bigint {
  const quotient = numerator / denominator;
  const excess = 2n * (numerator % denominator) - denominator;
  return excess > 0n || (excess === 0n && quotient & 1n) ? quotient + 1n : quotient;
}

/** To exactly `precision` bits, or fewer where the exponent would fall below `leastExponent`. */
function rounded(
  magnitude: bigint,
  exponent: number,
  precision: number,
  leastExponent: number,
): { kept: bigint; exponent: number; exact: boolean } {
  const shift = Math.max(bitLength(magnitude) - precision, leastExponent - exponent);
  if (shift <= 0) return { kept: magnitude << BigInt(-shift), exponent: exponent + shift, exact: true };
  const kept = divideRounding(magnitude, 1n << BigInt(shift));
  const carry = bitLength(kept) > precision ? 1 : 0;
  const exact = kept << BigInt(shift) === magnitude;
  return { kept: kept >> BigInt(carry), exponent: exponent + shift + carry, exact };
}

/** `value × 2^twos × 10^tens`, to the nearest whole number. */
function scale(value: bigint, twos: number, tens: number): bigint {
  const factor = (two: number, ten: number): bigint =>
    (10n ** BigInt(Math.max(0, ten))) << BigInt(Math.max(0, two));
  return divideRounding(value * factor(twos, tens), factor(-twos, -tens));
}

/** The first `digits` decimal digits, rounded, and the power of ten of the first. */
function decimalDigits(magnitude: bigint, exponent: number, digits: number): { text: string; power: number } {
  for (let power = Math.floor((bitLength(magnitude) - 1 + exponent) * Math.log10(2)); ; power++) {
    const text = scale(magnitude, exponent, digits - 1 - power).toString();
    if (text.length <= digits) return { text, power };
  }
}

function shortestDecimal(significand: bigint, exponent: number, format: FloatFormat): string {
  const magnitude = magnitudeOf(significand);
  const { leadingBit } = geometryOf(format);
  // Below a power of two the neighbour is half as far away, so test there with one more bit.
  const finer = magnitude === leadingBit ? 1 : 0;
  const readsBack = (digits: number): boolean => {
    const { text, power } = decimalDigits(magnitude, exponent, digits);
    return scale(BigInt(text), finer - exponent, power - digits + 1) === magnitude << BigInt(finer);
  };
  let [low, high] = [1, Math.ceil(format.precision * Math.log10(2)) + 1];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (readsBack(middle)) high = middle;
    else low = middle + 1;
  }
  const { text, power } = decimalDigits(magnitude, exponent, high);
  return (significand < 0n ? '-' : '') + positional(text, power);
}

/** As JavaScript writes numbers: plainly, unless very large or very small. */
function positional(digits: string, power: number): string {
  if (power < -6 || power > 20) return scientific(digits, power);
  if (power < 0) return `0.${'0'.repeat(-power - 1)}${digits}`;
  const fraction = digits.slice(power + 1);
  return digits.slice(0, power + 1).padEnd(power + 1, '0') + (fraction && `.${fraction}`);
}

function scientific(digits: string, power: number): string {
  const fraction = digits.slice(1);
  return `${digits.charAt(0)}${fraction && `.${fraction}`}e${power < 0 ? '' : '+'}${power}`;
}
