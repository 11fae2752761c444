import type { ScalarLayout } from '../../../core/layout';
import type { Value } from '../../../layout/values';
import { exactParts, type FloatFormat } from '../../../layout/wide-float';
import { absolute, add, compare, log2, multiply, ONE, shorten, subtract, ZERO, type Exact } from './exact';
import { formatPart, Operation, partOf, type Accuracy, type Verdict } from './operation';
import { formatExact, formatOf, isFiniteValue, isNaNValue, roundTo, type Real } from './real';
import type { ReducerState } from './reducer';
import { judgeRounded, ulpsFrom, type ErrorBounds } from './rounding';
import { ExactProduct, ExactSum, PRODUCT_BITS } from './totals';

/** A complex result gets the worse verdict of its two parts. */
const WORST_FIRST: readonly Verdict[] = ['wrong', 'nan-input', 'nan-arose', 'overflowed', 'undecidable'];

function worstOf(...verdicts: Verdict[]): Verdict {
  return WORST_FIRST.find((verdict) => verdicts.includes(verdict)) ?? 'right';
}

abstract class FloatOperation extends Operation {
  protected readonly format: FloatFormat;
  protected hasNaN = false;

  constructor(
    kind: string,
    protected readonly scalar: ScalarLayout,
  ) {
    super(kind);
    this.format = formatOf(scalar);
  }

  protected override merge(other: this): void {
    this.hasNaN ||= other.hasNaN;
    super.merge(other);
  }
}

abstract class RealArithmetic extends FloatOperation {
  judge(result: Value): Verdict {
    if (this.hasNaN) return 'nan-input';
    const actual = partOf(result);
    if (!this.hasInfinity()) return judgeRounded(actual, this.errorBounds(), this.format);
    if (isNaNValue(actual)) return 'nan-arose';
    return actual === this.result() ? 'right' : 'wrong';
  }

  override outOfRange(): string | null {
    return this.hasNaN || this.hasInfinity() || isFiniteValue(this.result())
      ? null
      : formatExact(this.errorBounds().exact);
  }

  override accuracy(result: Value): Accuracy | null {
    const [actual, expected] = [partOf(result), this.result()];
    if (!isFiniteValue(actual) || !isFiniteValue(expected)) return null;
    return { ulps: ulpsFrom(actual, exactParts(expected), this.format), digitsCancelled: this.cancelled() };
  }

  protected take(value: Value): void {
    this.hasNaN ||= isNaNValue(value);
    this.include(partOf(value));
  }

  protected details(): ReducerState {
    const [value, exact] = [formatPart(this.result(), this.scalar), this.outOfRange()];
    return exact === null ? { value } : { exact, rounded: value };
  }

  protected abstract override result(): Real;
  protected abstract include(value: Real): void;
  protected abstract hasInfinity(): boolean;
  protected abstract errorBounds(): ErrorBounds;
  protected abstract cancelled(): number | null;
}

export class FloatSum extends RealArithmetic {
  private readonly sum = new ExactSum();

  protected include(value: Real): void {
    this.sum.add(value);
  }

  protected join(other: this): void {
    this.sum.merge(other.sum);
  }

  protected result(): Real {
    return this.sum.rounded(this.format);
  }

  protected hasInfinity(): boolean {
    return this.sum.nonFinite !== 0;
  }

  protected errorBounds(): ErrorBounds {
    const { exact, absoluteSum, positiveSum, negativeSum } = this.sum;
    const peak = compare(positiveSum, negativeSum) > 0 ? positiveSum : negativeSum;
    return { exact, scale: absoluteSum, peak, amplification: ONE, roundings: this.count - 1 };
  }

  protected cancelled(): number {
    const { exact, absoluteSum } = this.sum;
    return absoluteSum.significand === 0n ? 0 : Math.max(0, log2(absoluteSum) - log2(exact)) * Math.log10(2);
  }
}

export class FloatProduct extends RealArithmetic {
  private readonly product = new ExactProduct();

  protected include(value: Real): void {
    this.product.multiply(value);
  }

  protected join(other: this): void {
    this.product.merge(other.product);
  }

  protected result(): Real {
    return this.product.rounded(this.format);
  }

  protected hasInfinity(): boolean {
    return !Number.isFinite(this.product.special);
  }

  protected errorBounds(): ErrorBounds {
    const { exact, peak } = this.product;
    return { exact, scale: absolute(exact), peak, amplification: peak, roundings: this.count - 1 };
  }

  protected cancelled(): null {
    return null;
  }
}

export class ComplexSum extends FloatOperation {
  private readonly real = new FloatSum(this.kind, this.scalar);
  private readonly imag = new FloatSum(this.kind, this.scalar);

  judge(result: Value): Verdict {
    return worstOf(this.real.judge(partOf(result, 'real')), this.imag.judge(partOf(result, 'imag')));
  }

  override outOfRange(): string | null {
    const [real, imag] = [this.real.outOfRange(), this.imag.outOfRange()];
    return real ? `${real} in the real part` : imag && `${imag} in the imaginary part`;
  }

  override accuracy(result: Value): Accuracy | null {
    const real = this.real.accuracy(partOf(result, 'real'));
    const imag = this.imag.accuracy(partOf(result, 'imag'));
    if (!real || !imag) return null;
    const digitsCancelled = Math.max(real.digitsCancelled ?? 0, imag.digitsCancelled ?? 0);
    return { ulps: Math.max(real.ulps, imag.ulps), digitsCancelled };
  }

  protected take(value: Value): void {
    this.real.accept(partOf(value, 'real'));
    this.imag.accept(partOf(value, 'imag'));
  }

  protected join(other: this): void {
    this.real.combine(other.real);
    this.imag.combine(other.imag);
  }

  protected result(): Value {
    return { real: this.real.get(), imag: this.imag.get() };
  }

  protected details(): ReducerState {
    return complexState(this.result(), this.scalar);
  }
}

/** A complex multiplication is off by less than three roundings of the product's modulus. */
const ROUNDINGS_PER_COMPLEX_PRODUCT = 3;

export class ComplexProduct extends FloatOperation {
  private real = ONE;
  private imag = ZERO;
  private peak = ONE;
  private hasInfinity = false;

  /** C and Fortran disagree on products with an infinity, so none is expected. */
  judge(result: Value): Verdict {
    const [real, imag] = [partOf(result, 'real'), partOf(result, 'imag')];
    if (this.hasNaN) return 'nan-input';
    if (this.hasInfinity) return isNaNValue(real) || isNaNValue(imag) ? 'nan-arose' : 'undecidable';
    const shared = {
      scale: sizeOf(this.real, this.imag),
      peak: this.peak,
      amplification: this.peak,
      roundings: ROUNDINGS_PER_COMPLEX_PRODUCT * (this.count - 1),
    };
    return worstOf(
      judgeRounded(real, { ...shared, exact: this.real }, this.format),
      judgeRounded(imag, { ...shared, exact: this.imag }, this.format),
    );
  }

  override outOfRange(): string | null {
    const fits = [this.real, this.imag].every((part) => isFiniteValue(roundTo(part, this.format)));
    if (fits || this.hasNaN || this.hasInfinity) return null;
    return `(${formatExact(this.real)}, ${formatExact(this.imag)})`;
  }

  override accuracy(result: Value): Accuracy | null {
    const expected = this.result();
    const errors = (['real', 'imag'] as const).map((part) => {
      const [actual, wanted] = [partOf(result, part), partOf(expected, part)];
      if (!isFiniteValue(actual) || !isFiniteValue(wanted)) return NaN;
      return ulpsFrom(actual, exactParts(wanted), this.format, sizeOf(this.real, this.imag));
    });
    return errors.some(isNaNValue) ? null : { ulps: Math.max(...errors), digitsCancelled: null };
  }

  protected take(value: Value): void {
    const parts = [partOf(value, 'real'), partOf(value, 'imag')] as const;
    if (parts.some(isNaNValue)) this.hasNaN = true;
    else if (!parts.every(isFiniteValue)) this.hasInfinity = true;
    else {
      const [real, imag] = [exactParts(parts[0]), exactParts(parts[1])];
      const size = sizeOf(real, imag);
      this.multiplyBy(real, imag, compare(size, ONE) > 0 ? size : ONE);
    }
  }

  protected join(other: this): void {
    this.hasInfinity ||= other.hasInfinity;
    this.multiplyBy(other.real, other.imag, other.peak);
  }

  protected result(): Value {
    if (this.hasNaN || this.hasInfinity) return { real: NaN, imag: NaN };
    return { real: roundTo(this.real, this.format), imag: roundTo(this.imag, this.format) };
  }

  protected details(): ReducerState {
    return complexState(this.result(), this.scalar);
  }

  private multiplyBy(real: Exact, imag: Exact, peak: Exact): void {
    [this.real, this.imag] = [
      shorten(subtract(multiply(this.real, real), multiply(this.imag, imag)), PRODUCT_BITS),
      shorten(add(multiply(this.real, imag), multiply(this.imag, real)), PRODUCT_BITS),
    ];
    this.peak = shorten(multiply(this.peak, peak), PRODUCT_BITS);
  }
}

/** An upper bound of the modulus. */
function sizeOf(real: Exact, imag: Exact): Exact {
  return add(absolute(real), absolute(imag));
}

function complexState(value: Value, scalar: ScalarLayout): ReducerState {
  return { real: formatPart(partOf(value, 'real'), scalar), imag: formatPart(partOf(value, 'imag'), scalar) };
}
