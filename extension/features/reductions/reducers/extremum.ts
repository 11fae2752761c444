import type { ScalarLayout } from '../../../core/layout';
import { formatScalar } from '../../../layout/format';
import { isFloating } from '../../../layout/scalars';
import type { Value } from '../../../layout/values';
import { exactParts } from '../../../layout/wide-float';
import { magnitudeOf } from './exact';
import { formatPart, Operation, partOf, type Verdict } from './operation';
import { compareReals, formatOf, isFiniteValue, isNaNValue, normalExponent, type Real } from './real';
import type { ReducerState } from './reducer';

interface Candidate {
  readonly value: Real;
  readonly index: Real;
  readonly position: number;
}

/** MIN and MAX, or with `located` MINLOC and MAXLOC. A NaN wins over every number, so that it is not hidden. */
export class Extremum extends Operation {
  private best: Candidate = { value: NaN, index: 0, position: 0 };
  private hasSubnormal = false;

  constructor(
    kind: string,
    private readonly scalar: ScalarLayout,
    private readonly direction: 1 | -1,
    private readonly located: boolean,
  ) {
    super(kind);
  }

  override winner(): number | null {
    return this.count === 0 ? null : this.best.position;
  }

  judge(result: Value): Verdict {
    if (isNaNValue(this.best.value)) return 'nan-input';
    const { value, index } = this.candidate(result);
    const same = compareReals(value, this.best.value) === 0 && compareReals(index, this.best.index) === 0;
    if (same) return 'right';
    // A program linked with -ffast-math makes the whole process read subnormals as zero.
    return this.hasSubnormal && this.isTiny(value) && this.isTiny(this.best.value) ? 'undecidable' : 'wrong';
  }

  protected take(value: Value): void {
    const candidate = this.candidate(value);
    this.hasSubnormal ||= candidate.value !== 0 && this.isTiny(candidate.value);
    this.consider(candidate);
  }

  protected join(other: this): void {
    this.hasSubnormal ||= other.hasSubnormal;
    if (other.count > 0) this.consider({ ...other.best, position: this.count + other.best.position });
  }

  protected result(): Value {
    const { value, index } = this.best;
    return this.located ? { value, index } : value;
  }

  protected details(): ReducerState {
    const value = formatPart(this.best.value, this.scalar);
    return this.located ? { value, index: formatScalar(this.best.index) } : { value };
  }

  private candidate(element: Value): Candidate {
    return {
      value: partOf(element, this.located ? 'value' : undefined),
      index: this.located ? partOf(element, 'index') : 0,
      position: this.count,
    };
  }

  private consider(candidate: Candidate): void {
    if (this.count === 0 || this.beatsBest(candidate)) this.best = candidate;
  }

  private beatsBest({ value, index }: Candidate): boolean {
    if (isNaNValue(this.best.value)) return false;
    const order = compareReals(value, this.best.value) * this.direction;
    if (order !== 0) return !(order < 0);
    // Fortran's pairs may have real indices. A NaN index must give the same result in every order.
    return isNaNValue(this.best.index) ? !isNaNValue(index) : compareReals(index, this.best.index) < 0;
  }

  private isTiny(value: Real): boolean {
    if (!isFloating(this.scalar) || !isFiniteValue(value)) return false;
    const exponent = normalExponent(formatOf(this.scalar));
    return typeof value === 'number'
      ? value === 0 || Math.abs(value) < 2 ** exponent
      : magnitudeOf(exactParts(value)) <= exponent;
  }
}
