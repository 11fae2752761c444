import { exactParts, type FloatFormat, type WideFloat } from '../../../layout/wide-float';
import { absolute, add, compare, multiply, ONE, shorten, subtract, ZERO, type Exact } from './exact';
import { isFiniteValue, isNegative, roundTo, type Real } from './real';

/** Enough for sixteen 64-bit factors; past it a product keeps its leading bits. */
export const PRODUCT_BITS = 1024;

/**
 * A sum with no rounding. Positive and negative terms are summed separately, since those two sums bound every
 * partial sum in any order.
 */
export class ExactSum {
  positiveSum = ZERO;
  negativeSum = ZERO;
  /** The IEEE sum of the terms that are not finite, or 0 if there are none. */
  nonFinite = 0;
  private onlyNegativeZeros: boolean | null = null;

  add(term: Real): void {
    this.onlyNegativeZeros = (this.onlyNegativeZeros ?? true) && Object.is(term, -0);
    if (!isFiniteValue(term)) this.nonFinite += Number(term);
    else if (isNegative(term)) this.negativeSum = subtract(this.negativeSum, exactParts(term));
    else this.positiveSum = add(this.positiveSum, exactParts(term));
  }

  merge(other: ExactSum): void {
    this.positiveSum = add(this.positiveSum, other.positiveSum);
    this.negativeSum = add(this.negativeSum, other.negativeSum);
    this.nonFinite += other.nonFinite;
    if (this.onlyNegativeZeros !== false) {
      this.onlyNegativeZeros = other.onlyNegativeZeros ?? this.onlyNegativeZeros;
    }
  }

  /** The sum of the finite terms. */
  get exact(): Exact {
    return subtract(this.positiveSum, this.negativeSum);
  }

  /** The sum of the finite terms' absolute values. */
  get absoluteSum(): Exact {
    return add(this.positiveSum, this.negativeSum);
  }

  rounded(format: FloatFormat): number | WideFloat {
    if (this.nonFinite !== 0) return this.nonFinite;
    return this.onlyNegativeZeros ? -0 : roundTo(this.exact, format);
  }
}

/** A product with no overflow or underflow, and no rounding within `PRODUCT_BITS`. */
export class ExactProduct {
  /** The product of the finite factors. */
  exact = ONE;
  /** The product of the finite factors above one in size, which bounds every partial product. */
  peak = ONE;
  /** The IEEE product of the zeros, infinities and NaNs, with the sign of the whole product. */
  special = 1;

  multiply(factor: Real): void {
    const finite = isFiniteValue(factor);
    const exact = finite ? exactParts(factor) : ONE;
    const ordinary = finite && exact.significand !== 0n;
    const size = absolute(exact);
    this.merge({
      exact,
      peak: compare(size, ONE) > 0 ? size : ONE,
      special: ordinary ? (isNegative(factor) ? -1 : 1) : Number(factor),
    });
  }

  merge(other: Pick<ExactProduct, 'exact' | 'peak' | 'special'>): void {
    this.exact = shorten(multiply(this.exact, other.exact), PRODUCT_BITS);
    this.peak = shorten(multiply(this.peak, other.peak), PRODUCT_BITS);
    this.special *= other.special;
  }

  rounded(format: FloatFormat): number | WideFloat {
    return Math.abs(this.special) === 1 ? roundTo(this.exact, format) : this.special;
  }
}
