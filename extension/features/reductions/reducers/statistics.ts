import { exactParts, WideFloat } from '../../../layout/wide-float';
import { add, divide, magnitudeOf, multiply, powerOfTwo, subtract, ZERO, type Exact } from './exact';
import {
  compareReals,
  DOUBLE,
  formatExact,
  formatReal,
  isFiniteValue,
  isNaNValue,
  roundTo,
  toDouble,
  toInteger,
  type Real,
} from './real';
import { Reducer, type ReducerState } from './reducer';
import { ExactProduct, ExactSum, PRODUCT_BITS } from './totals';
import { UniqueCount } from './unique-count';

/** Null if there are too few values for the statistic. */
export type StatisticResult = Real | readonly Real[] | null;
export type Statistic = Reducer<Real, StatisticResult>;

/** `append` and `prepend` keep this many values, and count the rest. */
export const MAX_LIST_LENGTH = 1000;

const QUOTIENT_BITS = 64;

abstract class Counting extends Reducer<Real, StatisticResult> {
  protected count = 0;

  constructor(readonly kind: string) {
    super();
  }

  accept(value: Real): void {
    this.take?.(value);
    this.count++;
  }

  state(): ReducerState {
    return { count: String(this.count), ...this.details?.() };
  }

  protected merge(other: this): void {
    this.join?.(other);
    this.count += other.count;
  }

  protected take?(value: Real): void;
  protected join?(other: this): void;
  protected details?(): ReducerState;
}

class Count extends Counting {
  get(): number {
    return this.count;
  }
}

/** Integers give an integer, exactly; floats give the nearest value of the widest type among them. */
abstract class Arithmetic extends Counting {
  protected whole = true;
  protected format = DOUBLE;

  override accept(value: Real): void {
    this.whole &&= typeof value === 'bigint' || Number.isSafeInteger(value);
    if (value instanceof WideFloat && value.format.precision > this.format.precision)
      this.format = value.format;
    super.accept(value);
  }

  protected override merge(other: this): void {
    this.whole &&= other.whole;
    if (other.format.precision > this.format.precision) this.format = other.format;
    super.merge(other);
  }
}

class Sum extends Arithmetic {
  protected readonly sum = new ExactSum();

  get(): StatisticResult {
    return this.total();
  }

  protected override take(value: Real): void {
    this.sum.add(value);
  }

  protected override join(other: this): void {
    this.sum.merge(other.sum);
  }

  protected override details(): ReducerState {
    return { sum: formatReal(this.total()) };
  }

  protected mean(): Real | null {
    if (this.count === 0) return null;
    if (this.sum.nonFinite !== 0) return this.sum.nonFinite;
    return roundTo(divide(this.sum.exact, exactParts(this.count), this.format.precision + 2), this.format);
  }

  private total(): Real {
    return this.whole ? toInteger(this.sum.exact) : this.sum.rounded(this.format);
  }
}

class Mean extends Sum {
  override get(): StatisticResult {
    return this.mean();
  }
}

/** Both sums are exact, so neither a large mean nor the order of merging costs any accuracy. */
class Dispersion extends Sum {
  private squares = ZERO;

  constructor(
    kind: string,
    private readonly of: 'sample' | 'population',
    private readonly measure: 'variance' | 'deviation',
  ) {
    super(kind);
  }

  override get(): StatisticResult {
    const freedom = this.of === 'sample' ? this.count - 1 : this.count;
    if (freedom < 1) return null;
    if (this.sum.nonFinite !== 0) return NaN;
    const variance = this.spreadOver(freedom);
    if (this.measure === 'variance' || variance.significand === 0n) return toDouble(variance);
    // A variance can leave the range of a double although its root does not.
    const half = Math.floor(magnitudeOf(variance) / 2);
    const root = Math.sqrt(toDouble(multiply(variance, powerOfTwo(-2 * half))));
    return toDouble(multiply(exactParts(root), powerOfTwo(half)));
  }

  protected override take(value: Real): void {
    super.take(value);
    if (!isFiniteValue(value)) return;
    const exact = exactParts(value);
    this.squares = add(this.squares, multiply(exact, exact));
  }

  protected override join(other: this): void {
    super.join(other);
    this.squares = add(this.squares, other.squares);
  }

  protected override details(): ReducerState {
    if (this.count === 0) return {};
    const deviations = this.sum.nonFinite === 0 ? formatExact(this.spreadOver(1)) : 'NaN';
    return { mean: formatReal(this.mean()), 'squared deviations': deviations };
  }

  private spreadOver(divisor: number): Exact {
    const [count, total] = [exactParts(this.count), this.sum.exact];
    const scaled = subtract(multiply(count, this.squares), multiply(total, total));
    return divide(scaled, multiply(count, exactParts(divisor)), QUOTIENT_BITS);
  }
}

class Product extends Arithmetic {
  private readonly product = new ExactProduct();

  get(): Real {
    const { exact } = this.product;
    if (this.whole && exact.significand === 0n) return 0n;
    return this.whole && magnitudeOf(exact) <= PRODUCT_BITS
      ? toInteger(exact)
      : this.product.rounded(this.format);
  }

  protected override take(value: Real): void {
    this.product.multiply(value);
  }

  protected override join(other: this): void {
    this.product.merge(other.product);
  }

  protected override details(): ReducerState {
    const { exact, special } = this.product;
    return { product: Number.isFinite(special) ? formatExact(exact, this.whole) : String(special) };
  }
}

/** A NaN makes both the minimum and the maximum NaN. MPI_MAX may hide a NaN, and a watch must not. */
class Bounds extends Arithmetic {
  private least: Real | null = null;
  private greatest: Real | null = null;

  constructor(override readonly kind: 'min' | 'max' | 'range') {
    super(kind);
  }

  get(): StatisticResult {
    const { least, greatest } = this;
    if (this.kind !== 'range') return this.kind === 'min' ? least : greatest;
    if (least === null || greatest === null) return null;
    if (!isFiniteValue(least) || !isFiniteValue(greatest)) {
      const infinite = (value: Real): number => (isFiniteValue(value) ? 0 : Number(value));
      return infinite(greatest) - infinite(least);
    }
    const range = subtract(exactParts(greatest), exactParts(least));
    return this.whole ? toInteger(range) : roundTo(range, this.format);
  }

  protected override take(value: Real): void {
    if (this.least === null || isNaNValue(value) || compareReals(value, this.least) < 0) this.least = value;
    if (this.greatest === null || isNaNValue(value) || compareReals(value, this.greatest) > 0)
      this.greatest = value;
  }

  protected override join({ least, greatest }: this): void {
    for (const value of [least, greatest]) if (value !== null) this.take(value);
  }

  protected override details(): ReducerState {
    return { min: formatReal(this.least), max: formatReal(this.greatest) };
  }
}

class End extends Counting {
  private value: Real | null = null;

  get(): StatisticResult {
    return this.value;
  }

  protected override take(value: Real): void {
    if (this.value === null || this.kind === 'last') this.value = value;
  }

  protected override join({ value }: this): void {
    if (value !== null) this.take(value);
  }

  protected override details(): ReducerState {
    return { [this.kind]: formatReal(this.value) };
  }
}

/** Keeps the front of the list: the oldest values for `append`, the newest for `prepend`. */
class List extends Counting {
  private oldestFirst: Real[] = [];

  get(): readonly Real[] {
    return this.kind === 'append'
      ? [...this.oldestFirst]
      : this.oldestFirst.slice(-MAX_LIST_LENGTH).reverse();
  }

  protected override take(value: Real): void {
    if (this.kind === 'append' && this.oldestFirst.length === MAX_LIST_LENGTH) return;
    if (this.oldestFirst.push(value) === 2 * MAX_LIST_LENGTH)
      this.oldestFirst = this.oldestFirst.slice(MAX_LIST_LENGTH);
  }

  protected override join(other: this): void {
    for (const value of [...other.oldestFirst]) this.take(value);
  }

  protected override details(): ReducerState {
    return { kept: String(Math.min(this.count, MAX_LIST_LENGTH)) };
  }
}

const CREATE = {
  count: (kind) => new Count(kind),
  sum: (kind) => new Sum(kind),
  product: (kind) => new Product(kind),
  min: () => new Bounds('min'),
  max: () => new Bounds('max'),
  range: () => new Bounds('range'),
  mean: (kind) => new Mean(kind),
  'sample variance': (kind) => new Dispersion(kind, 'sample', 'variance'),
  'population variance': (kind) => new Dispersion(kind, 'population', 'variance'),
  'sample standard deviation': (kind) => new Dispersion(kind, 'sample', 'deviation'),
  'population standard deviation': (kind) => new Dispersion(kind, 'population', 'deviation'),
  'unique count': () => new UniqueCount(),
  first: (kind) => new End(kind),
  last: (kind) => new End(kind),
  append: (kind) => new List(kind),
  prepend: (kind) => new List(kind),
} as const satisfies Record<string, (kind: string) => Statistic>;

export type StatisticKind = keyof typeof CREATE;
export const STATISTIC_KINDS = Object.keys(CREATE) as readonly StatisticKind[];

export function createStatistic(kind: StatisticKind): Statistic {
  return CREATE[kind](kind);
}
