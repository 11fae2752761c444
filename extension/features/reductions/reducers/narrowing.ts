import type { Architecture } from '../../../core/architecture';
import { exactParts } from '../../../layout/wide-float';
import { magnitudeOf, signOf } from './exact';
import { compareReals, DOUBLE, isFiniteValue, roundTo, SINGLE, type Real } from './real';
import { Reducer, type ReducerState } from './reducer';

/** x86-64 converts a float at 32 or 64 bits, and gives the least integer for one that does not fit. */
function truncate(value: Real, bits: 32 | 64): bigint {
  const indefinite = -(1n << BigInt(bits - 1));
  if (!isFiniteValue(value)) return indefinite;
  const exact = exactParts(value);
  if (magnitudeOf(exact) >= bits) return indefinite;
  const sign = BigInt(signOf(exact));
  return sign * ((sign * exact.significand) << BigInt(exact.exponent));
}

/** Compilers reach the upper half of `unsigned long` by converting the excess over 2^63. */
function truncateUnsigned(value: Real): bigint {
  if (!(compareReals(value, 2 ** 63) >= 0)) return truncate(value, 64);
  if (compareReals(value, 2 ** 64) >= 0) return 0n;
  const { significand, exponent } = exactParts(value);
  return significand << BigInt(exponent);
}

/** Arm converts at 32 or 64 bits too, and gives the nearest integer that fits, or 0 for a NaN. */
function saturate(value: Real, bits: number, signed: boolean): bigint {
  const end = 1n << BigInt(signed ? bits - 1 : bits);
  const least = signed ? -end : 0n;
  if (compareReals(value, Number(end)) >= 0) return end - 1n;
  if (compareReals(value, Number(least)) <= 0) return least;
  if (!isFiniteValue(value)) return 0n;
  return signed ? truncate(value, 64) : truncateUnsigned(value);
}

type Conversion = (value: Real, floating: boolean, architecture: Architecture) => Real;

function integer(bits: number, signed: boolean): Conversion {
  const convertedAt = bits < 32 || (bits === 32 && signed) ? 32 : 64;
  return (value, floating, architecture) => {
    let whole: bigint;
    if (typeof value === 'bigint') whole = value;
    else if (!floating && Number.isInteger(value)) whole = BigInt(Number(value));
    else if (architecture === 'aarch64') whole = saturate(value, Math.max(32, bits), signed);
    else whole = bits === 64 && !signed ? truncateUnsigned(value) : truncate(value, convertedAt);
    const narrowed = signed ? BigInt.asIntN(bits, whole) : BigInt.asUintN(bits, whole);
    return bits > 32 ? narrowed : Number(narrowed);
  };
}

const CONVERSIONS = {
  byte: integer(8, true),
  'unsigned byte': integer(8, false),
  short: integer(16, true),
  'unsigned short': integer(16, false),
  int: integer(32, true),
  'unsigned int': integer(32, false),
  long: integer(64, true),
  'unsigned long': integer(64, false),
  float: (value) => (typeof value === 'number' ? Math.fround(value) : roundTo(exactParts(value), SINGLE)),
  double: (value) => (typeof value === 'number' ? value : roundTo(exactParts(value), DOUBLE)),
} as const satisfies Record<string, Conversion>;

export type NarrowType = keyof typeof CONVERSIONS;
export const NARROW_TYPES = Object.keys(CONVERSIONS) as readonly NarrowType[];

/** A C cast. `floating` says that `value` came from a floating-point type, even if it is an integer. */
export function narrow(
  value: Real,
  type: NarrowType,
  floating = false,
  architecture: Architecture = 'x86_64',
): Real {
  return CONVERSIONS[type](value, floating, architecture);
}

export interface Narrowed<Result> {
  readonly narrowed: Result;
  /** The same reducer's result without narrowing. */
  readonly exact: Result;
}

/** Casts each value to a C type before reducing it. */
export class Narrowing<Result> extends Reducer<Real, Narrowed<Result>> {
  readonly kind: string;
  private readonly narrowed: Reducer<Real, Result>;
  private readonly exact: Reducer<Real, Result>;
  private changed = 0;

  constructor(
    private readonly type: NarrowType,
    create: () => Reducer<Real, Result>,
    private readonly floating = false,
    private readonly architecture?: Architecture,
  ) {
    super();
    this.narrowed = create();
    this.exact = create();
    this.kind = `${this.exact.kind} as ${type}`;
  }

  accept(value: Real): void {
    const narrowed = narrow(value, this.type, this.floating, this.architecture);
    if (!Object.is(narrowed, value) && compareReals(narrowed, value) !== 0) this.changed++;
    this.narrowed.accept(narrowed);
    this.exact.accept(value);
  }

  get(): Narrowed<Result> {
    return { narrowed: this.narrowed.get(), exact: this.exact.get() };
  }

  state(): ReducerState {
    return { ...this.narrowed.state(), 'changed by narrowing': String(this.changed) };
  }

  protected merge(other: this): void {
    this.narrowed.combine(other.narrowed);
    this.exact.combine(other.exact);
    this.changed += other.changed;
  }
}
