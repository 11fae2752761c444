import type { ScalarLayout } from '../../../core/layout';
import { isSigned } from '../../../layout/scalars';
import type { Value } from '../../../layout/values';
import { exactParts } from '../../../layout/wide-float';
import { compare, negate, signOf, type Exact } from './exact';
import { integerValue, Operation, partOf, type Verdict } from './operation';
import { formatExact, toInteger } from './real';
import type { ReducerState } from './reducer';
import { ExactProduct, ExactSum } from './totals';

/** Vector units have saturating additions only for lanes this narrow. */
const MAX_SATURATING_BYTES = 2;

export function rangeOf(scalar: ScalarLayout): { least: bigint; greatest: bigint } {
  const span = 1n << BigInt(8 * scalar.size);
  const least = isSigned(scalar) ? -span / 2n : 0n;
  return { least, greatest: least + span - 1n };
}

export function wrap(value: bigint, scalar: ScalarLayout): bigint {
  return isSigned(scalar) ? BigInt.asIntN(8 * scalar.size, value) : BigInt.asUintN(8 * scalar.size, value);
}

function integerOf(value: Value): bigint {
  return toInteger(exactParts(partOf(value)));
}

abstract class IntegerOperation extends Operation {
  constructor(
    kind: string,
    protected readonly scalar: ScalarLayout,
  ) {
    super(kind);
  }

  protected result(): Value {
    return integerValue(this.wrapped(), this.scalar);
  }

  /** What two's complement arithmetic gives, in any order. */
  protected abstract wrapped(): bigint;
}

abstract class IntegerArithmetic extends IntegerOperation {
  override outOfRange(): string | null {
    return this.fits(this.exact()) ? null : formatExact(this.exact(), true);
  }

  judge(result: Value): Verdict {
    const [actual, exact] = [integerOf(result), this.exact()];
    const fits = this.fits(exact);
    if (actual === this.wrapped()) return fits ? 'right' : 'wrapped';
    const { least, greatest } = rangeOf(this.scalar);
    if (!fits && actual === (signOf(exact) < 0 ? least : greatest)) return 'saturated';
    return this.maySaturateMidway() ? 'saturated' : 'wrong';
  }

  protected details(): ReducerState {
    const exact = this.outOfRange();
    return exact === null ? { value: String(this.wrapped()) } : { exact, wrapped: String(this.wrapped()) };
  }

  protected fits(value: Exact): boolean {
    const { least, greatest } = rangeOf(this.scalar);
    return compare(value, exactParts(least)) >= 0 && compare(value, exactParts(greatest)) <= 0;
  }

  protected maySaturateMidway(): boolean {
    return false;
  }

  protected abstract exact(): Exact;
}

export class IntegerSum extends IntegerArithmetic {
  private readonly sum = new ExactSum();

  protected take(value: Value): void {
    this.sum.add(partOf(value));
  }

  protected join(other: this): void {
    this.sum.merge(other.sum);
  }

  protected exact(): Exact {
    return this.sum.exact;
  }

  protected wrapped(): bigint {
    return wrap(toInteger(this.sum.exact), this.scalar);
  }

  /** 100 + 100 − 100 in saturating bytes is 27: a partial sum stuck at the limit and then came back. */
  protected override maySaturateMidway(): boolean {
    const { positiveSum, negativeSum } = this.sum;
    const mixed = signOf(positiveSum) !== 0 && signOf(negativeSum) !== 0;
    return (
      this.scalar.size <= MAX_SATURATING_BYTES &&
      mixed &&
      !(this.fits(positiveSum) && this.fits(negate(negativeSum)))
    );
  }
}

export class IntegerProduct extends IntegerArithmetic {
  private readonly product = new ExactProduct();
  private lowBits = 1n;

  protected take(value: Value): void {
    this.product.multiply(partOf(value));
    this.lowBits = wrap(this.lowBits * integerOf(value), this.scalar);
  }

  protected join(other: this): void {
    this.product.merge(other.product);
    this.lowBits = wrap(this.lowBits * other.lowBits, this.scalar);
  }

  protected exact(): Exact {
    return this.product.exact;
  }

  protected wrapped(): bigint {
    return this.lowBits;
  }
}

export class Bitwise extends IntegerOperation {
  private bits = 0n;

  constructor(
    kind: string,
    scalar: ScalarLayout,
    private readonly apply: (a: bigint, b: bigint) => bigint,
  ) {
    super(kind, scalar);
  }

  judge(result: Value): Verdict {
    return integerOf(result) === this.bits ? 'right' : 'wrong';
  }

  protected take(value: Value): void {
    this.fold(integerOf(value));
  }

  protected join(other: this): void {
    if (other.count > 0) this.fold(other.bits);
  }

  protected wrapped(): bigint {
    return this.bits;
  }

  protected details(): ReducerState {
    return { bits: `0x${BigInt.asUintN(8 * this.scalar.size, this.bits).toString(16)}` };
  }

  private fold(bits: bigint): void {
    this.bits = this.count === 0 ? bits : this.apply(this.bits, bits);
  }
}

/** Compares only truth values, since a library may pass 5 through as true, or make it 1. */
export class Logical extends Operation {
  private trues = 0;

  constructor(
    kind: string,
    private readonly scalar: ScalarLayout,
    private readonly holds: (trues: number, count: number) => boolean,
  ) {
    super(kind);
  }

  judge(result: Value): Verdict {
    return (integerOf(result) !== 0n) === this.truth() ? 'right' : 'wrong';
  }

  protected take(value: Value): void {
    if (integerOf(value) !== 0n) this.trues++;
  }

  protected join(other: this): void {
    this.trues += other.trues;
  }

  protected result(): Value {
    return this.scalar.encoding === 'bool' ? this.truth() : integerValue(BigInt(this.truth()), this.scalar);
  }

  protected details(): ReducerState {
    return { true: String(this.trues), value: String(this.truth()) };
  }

  private truth(): boolean {
    return this.holds(this.trues, this.count);
  }
}
