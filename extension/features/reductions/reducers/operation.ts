import type { ScalarLayout } from '../../../core/layout';
import { formatScalar } from '../../../layout/format';
import type { ScalarValue } from '../../../layout/scalars';
import type { Value } from '../../../layout/values';
import { WideFloat } from '../../../layout/wide-float';
import { realOf, type Real } from './real';
import { Reducer, type ReducerState } from './reducer';

/** How the MPI library's result compares with the one expected from the inputs. */
export type Verdict =
  /** The expected value, or as near to it as some order of operations could leave it. */
  | 'right'
  /** An input is NaN, so MPI promises nothing. */
  | 'nan-input'
  /** NaN from inputs without one: opposite infinities, or zero times infinity. */
  | 'nan-arose'
  /** Finite inputs gave an infinity, or a NaN from an infinite partial result. */
  | 'overflowed'
  | 'wrapped'
  | 'saturated'
  /** No order of operations gives this result. */
  | 'wrong'
  /** Not what the user-defined operator gives in rank order. This need not be a fault. */
  | 'differs'
  /** No safe error bound exists, as when a partial result may have left the type's range. */
  | 'undecidable';

/** How far a floating-point result is from the exact one. */
export interface Accuracy {
  /** In units in the last place of the exactly rounded result. */
  readonly ulps: number;
  /** Decimal digits lost because terms cancelled; null for a product, infinite when they cancel fully. */
  readonly digitsCancelled: number | null;
}

/** One of MPI's predefined operators on one type. It accepts elements in rank order. */
export abstract class Operation extends Reducer<Value, Value> {
  protected count = 0;

  constructor(readonly kind: string) {
    super();
  }

  accept(value: Value): void {
    this.take(value);
    this.count++;
  }

  /** The right result in the operands' type; null before the first input. */
  get(): Value {
    return this.count === 0 ? null : this.result();
  }

  state(): ReducerState {
    return this.count === 0 ? { inputs: '0' } : { inputs: String(this.count), ...this.details() };
  }

  /** Whether `get` and `judge` can answer for the inputs so far. */
  isKnown(): boolean {
    return this.count > 0;
  }

  /** For an operator that picks one input: that input's index in the order accepted. The first wins a tie. */
  winner(): number | null {
    return null;
  }

  /** The exact value as text, if it lies outside the type's range. */
  outOfRange(): string | null {
    return null;
  }

  /** Null unless the operator rounds, and both its inputs and the result are finite. */
  accuracy?(result: Value): Accuracy | null;

  abstract judge(result: Value): Verdict;

  protected merge(other: this): void {
    this.join(other);
    this.count += other.count;
  }

  protected abstract take(value: Value): void;
  protected abstract join(other: this): void;
  protected abstract result(): Value;
  protected abstract details(): ReducerState;
}

/** A scalar element, or the named scalar of a pair or a complex number. */
export function partOf(value: Value, field?: 'value' | 'index' | 'real' | 'imag'): Real {
  const part = field && !isScalar(value) && !Array.isArray(value) ? value?.[field] : value;
  if (!isScalar(part))
    throw new TypeError(`The operator needs ${field ? `a "${field}" field` : 'a number'}.`);
  return realOf(part);
}

/** Converts to the JavaScript type that decoding gives, so that equal values compare equal. */
export function integerValue(value: bigint, { size }: ScalarLayout): number | bigint {
  return size > 4 ? value : Number(value);
}

export function formatPart(value: Real, scalar: ScalarLayout): string {
  return formatScalar(value, scalar.encoding === 'char' ? undefined : scalar);
}

function isScalar(value: Value | undefined): value is ScalarValue {
  return value instanceof WideFloat || (value !== undefined && typeof value !== 'object');
}
