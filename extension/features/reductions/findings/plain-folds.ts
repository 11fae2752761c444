import { scalarOf, type Layout } from '../../../core/layout';
import { leavesOf, type Leaf } from '../../../layout/leaves';
import { getScalar, isFloating } from '../../../layout/scalars';
import { X87 } from '../../../layout/wide-float';
import { formatOf } from '../reducers/real';

/**
 * Reduces one cell in ordinary arithmetic, many times faster than the exact reducers. It is stricter than they
 * are: a result that it rejects may still be right.
 */
export interface PlainFold {
  restart(): void;
  /** False for an input that only the exact reducers can take, such as a NaN. */
  accept(view: DataView, offset: number): boolean;
  allows(view: DataView, offset: number): boolean;
}

type Part = Pick<Leaf, 'scalar' | 'offset'>;

/** A scalar to compare by. `direction` is 1 if the greater value wins, and -1 if the smaller does. */
interface Key extends Part {
  readonly direction: 1 | -1;
}

const LOW_HALF = scalarOf('unsigned', 4);
const BITWISE: Readonly<Record<string, (a: number, b: number) => number>> = {
  MPI_BAND: (a, b) => a & b,
  MPI_BOR: (a, b) => a | b,
  MPI_BXOR: (a, b) => a ^ b,
};
const LOGICAL: Readonly<Record<string, (a: boolean, b: boolean) => boolean>> = {
  MPI_LAND: (a, b) => a && b,
  MPI_LOR: (a, b) => a || b,
  MPI_LXOR: (a, b) => a !== b,
};

/** `operator` must be defined on `cell`. Null if doubles are not precise enough for the type. */
export function plainFoldFor(operator: string, cell: Layout): PlainFold | null {
  const [bitwise, logical] = [BITWISE[operator], LOGICAL[operator]];
  if (bitwise) return new BitwiseFold(cell.size, bitwise);
  if (logical) return new LogicalFold(cell.size, logical);
  const [first, second] = leavesOf(cell);
  if (first?.scalar.encoding === 'x87' && !second && operator === 'MPI_SUM') return new LongDoubleSum();
  if (!first || first.scalar.size > 8 || (second && second.scalar.size > 8)) return null;
  if (operator === 'MPI_SUM')
    return second ? new ComplexSum(new Sum(first), new Sum(second)) : new Sum(first);
  if (operator === 'MPI_PROD') return second ? null : new Product(first);
  return new MinMax([
    ...keysOf(first, operator.startsWith('MPI_MAX') ? 1 : -1),
    ...(second ? keysOf(second, -1) : []),
  ]);
}

/** A double cannot hold every 64-bit integer, so its halves are compared in turn. */
function keysOf({ scalar, offset }: Part, direction: 1 | -1): Key[] {
  if (isFloating(scalar) || scalar.size < 8) return [{ scalar, offset, direction }];
  return [
    { scalar: scalarOf(scalar.encoding, 4), offset: offset + 4, direction },
    { scalar: LOW_HALF, offset, direction },
  ];
}

function read({ scalar, offset }: Part, view: DataView, cell: number): number {
  return Number(getScalar(scalar, view, cell + offset));
}

abstract class Arithmetic implements PlainFold {
  protected value = 0;
  protected count = 0;
  /** The largest magnitude up to which a double holds the type's values. */
  protected readonly largest: number;
  /** The error allowed per rounding: just under half of what the exact reducers allow, since this fold rounds too. */
  private readonly rounding: number;

  constructor(protected readonly part: Part) {
    const floating = isFloating(part.scalar);
    this.largest = floating ? Number.MAX_VALUE : Number.MAX_SAFE_INTEGER;
    this.rounding = floating ? 0.99 * 2 ** -formatOf(part.scalar).precision : 0;
  }

  allows(view: DataView, offset: number): boolean {
    const error = Math.abs(read(this.part, view, offset) - this.value);
    return error <= this.rounding * (this.count - 1) * this.scale();
  }

  abstract restart(): void;
  abstract accept(view: DataView, offset: number): boolean;
  protected abstract scale(): number;
}

class Sum extends Arithmetic {
  private absoluteSum = 0;

  restart(): void {
    this.value = this.absoluteSum = this.count = 0;
  }

  accept(view: DataView, offset: number): boolean {
    const input = read(this.part, view, offset);
    this.count++;
    this.value += input;
    this.absoluteSum += Math.abs(input);
    return this.absoluteSum <= this.largest;
  }

  protected scale(): number {
    return this.absoluteSum;
  }
}

/** A compensated sum in doubles. Each 64-bit significand is added as two halves. */
class LongDoubleSum implements PlainFold {
  private sum = 0;
  private lost = 0;
  private absoluteSum = 0;
  private count = 0;

  restart(): void {
    this.sum = this.lost = this.absoluteSum = this.count = 0;
  }

  accept(view: DataView, offset: number): boolean {
    this.count++;
    this.absoluteSum += this.add(view, offset, 1);
    return !Number.isNaN(this.absoluteSum);
  }

  allows(view: DataView, offset: number): boolean {
    const { sum, lost } = this;
    this.add(view, offset, -1);
    const error = Math.abs(this.sum + this.lost);
    this.sum = sum;
    this.lost = lost;
    return error <= 0.99 * 2 ** -X87.precision * (this.count - 1) * this.absoluteSum;
  }

  /** Returns the approximate magnitude, or NaN unless the number is normal and well inside a double's range. */
  private add(view: DataView, offset: number, sign: 1 | -1): number {
    const top = view.getUint16(offset + 8, true);
    const [low, high] = [view.getUint32(offset, true), view.getUint32(offset + 4, true)];
    if ((top & 0x7fff) === 0 && high === 0 && low === 0) return 0;
    const exponent = (top & 0x7fff) - 0x3fff;
    const isOrdinary = Math.abs(exponent) < 900 && high >= 2 ** 31;
    const unit = isOrdinary ? (top & 0x8000 ? -sign : sign) * 2 ** (exponent - 63) : NaN;
    this.addTerm(high * 2 ** 32 * unit);
    this.addTerm(low * unit);
    return Math.abs(high * 2 ** 32 * unit);
  }

  private addTerm(term: number): void {
    const sum = this.sum + term;
    const taken = sum - this.sum;
    this.lost += this.sum - (sum - taken) + (term - taken);
    this.sum = sum;
  }
}

class Product extends Arithmetic {
  restart(): void {
    this.value = 1;
    this.count = 0;
  }

  accept(view: DataView, offset: number): boolean {
    this.count++;
    this.value *= read(this.part, view, offset);
    return this.scale() <= this.largest;
  }

  protected scale(): number {
    return Math.abs(this.value);
  }
}

class ComplexSum implements PlainFold {
  constructor(
    private readonly real: Sum,
    private readonly imag: Sum,
  ) {}

  restart(): void {
    this.real.restart();
    this.imag.restart();
  }

  accept(view: DataView, offset: number): boolean {
    return this.real.accept(view, offset) && this.imag.accept(view, offset);
  }

  allows(view: DataView, offset: number): boolean {
    return this.real.allows(view, offset) && this.imag.allows(view, offset);
  }
}

/** MIN, MAX, MINLOC and MAXLOC: each key breaks the ties of the one before. */
class MinMax implements PlainFold {
  private view: DataView | undefined;
  private offset = 0;

  constructor(private readonly keys: readonly Key[]) {}

  restart(): void {
    this.view = undefined;
  }

  accept(view: DataView, offset: number): boolean {
    if (this.keys.some((key) => Number.isNaN(read(key, view, offset)))) return false;
    if (this.leadOf(view, offset) > 0) {
      this.view = view;
      this.offset = offset;
    }
    return true;
  }

  allows(view: DataView, offset: number): boolean {
    return this.leadOf(view, offset) === 0;
  }

  private leadOf(view: DataView, offset: number): number {
    if (!this.view) return 1;
    for (const key of this.keys) {
      const candidate = read(key, view, offset);
      const best = read(key, this.view, this.offset);
      if (candidate !== best) return candidate > best ? key.direction : -key.direction;
    }
    return 0;
  }
}

class BitwiseFold implements PlainFold {
  private readonly bytes: Uint8Array;
  private empty = true;

  constructor(
    size: number,
    private readonly apply: (a: number, b: number) => number,
  ) {
    this.bytes = new Uint8Array(size);
  }

  restart(): void {
    this.empty = true;
  }

  accept(view: DataView, offset: number): boolean {
    for (let place = 0; place < this.bytes.length; place++) {
      const input = view.getUint8(offset + place);
      this.bytes[place] = this.empty ? input : this.apply(this.bytes[place] ?? 0, input);
    }
    this.empty = false;
    return true;
  }

  allows(view: DataView, offset: number): boolean {
    let place = 0;
    while (place < this.bytes.length && this.bytes[place] === view.getUint8(offset + place)) place++;
    return place === this.bytes.length;
  }
}

class LogicalFold implements PlainFold {
  private value: boolean | undefined;

  constructor(
    private readonly size: number,
    private readonly apply: (a: boolean, b: boolean) => boolean,
  ) {}

  restart(): void {
    this.value = undefined;
  }

  accept(view: DataView, offset: number): boolean {
    const input = this.truthAt(view, offset);
    this.value = this.value === undefined ? input : this.apply(this.value, input);
    return true;
  }

  allows(view: DataView, offset: number): boolean {
    return this.truthAt(view, offset) === this.value;
  }

  private truthAt(view: DataView, offset: number): boolean {
    for (let place = 0; place < this.size; place++) if (view.getUint8(offset + place) !== 0) return true;
    return false;
  }
}
