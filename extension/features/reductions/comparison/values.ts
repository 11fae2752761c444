import type { Capture } from '../../../core/capture';
import type { JobSnapshot } from '../../../core/job';
import type { Layout, ScalarLayout } from '../../../core/layout';
import { getScalar, isFloating, toNumber, type ScalarValue } from '../../../layout/scalars';
import { identical, within } from '../cell-values';
import { formatOf, realOf } from '../reducers/real';
import type { Kind, Tolerance } from './difference';
import { judgeAsTimer, type Moment, type Readings } from './timers';

/** Up to this size, a buffer may be a list of unrelated figures, and each is judged by itself. */
const LIST_BYTES = 512;

/** A `possible-timer` is a `float`, unless another call from its line shows a timer. */
export type Judgement = Kind | 'possible-timer';

/** The same bytes of one buffer in both runs. Offsets count from the start of the views. */
export interface Stretch {
  /** The views hold these one after another, and may end within one. */
  readonly cell: Layout;
  readonly a: DataView;
  readonly b: DataView;
  /** Where the views start in the whole buffer. */
  readonly origin: number;
  /** The size of the terms that a value was computed from, which its rounding error goes by. */
  scaleAt(offset: number, scalar: ScalarLayout): number;
  readingsAt(offset: number, scalar: ScalarLayout): readonly [Readings, Readings];
}

export interface Spot<In> {
  readonly stretch: In;
  /** In the whole buffer. */
  readonly offset: number;
  readonly scalar: ScalarLayout;
  readonly a: ScalarValue;
  readonly b: ScalarValue;
}

/** Compares the values of one call. */
export class ValueComparison<In extends Stretch> {
  /** The first difference of each kind. */
  readonly spots = new Map<Judgement, Spot<In>>();
  private largestGap = 0;
  private largestValue = 0;

  /** `roundedShare` is the share of a float's digits that rounding may change. */
  constructor(
    private readonly tolerance: Tolerance,
    private readonly roundedShare = 1 / 4,
  ) {}

  /** The largest difference between floats, as a fraction of the largest float that differs. */
  get relative(): number {
    return this.largestValue > 0 && this.largestGap < Infinity
      ? this.largestGap / this.largestValue
      : this.largestGap;
  }

  add(stretch: In): void {
    const { size } = stretch.cell;
    if (size > 0) this.addCells(stretch, stretch.cell, 0, Math.ceil(lengthOf(stretch) / size));
  }

  private addCells(stretch: In, layout: Layout, start: number, count: number): void {
    if (layout.size === 0) return;
    if (layout.kind === 'array') {
      this.addCells(stretch, layout.element, start, count * layout.count);
      return;
    }
    const end = Math.min(start + count * layout.size, lengthOf(stretch));
    if (layout.kind === 'scalar') {
      if (isFloating(layout)) this.addFloats(stretch, layout, start, end);
      else this.addIntegers(stretch, layout, start, end);
      return;
    }
    for (let offset = start; offset < end; offset += layout.size)
      for (const field of layout.fields) this.addCells(stretch, field.layout, offset + field.offset, 1);
  }

  private addIntegers(stretch: In, scalar: ScalarLayout, start: number, end: number): void {
    const { a, b } = stretch;
    const kind = scalar.encoding === 'byte' || scalar.encoding === 'char' ? 'bytes' : 'integer';
    for (let byte = start; byte < end && this.isBefore(kind, stretch, byte); byte++) {
      while (byte + 4 < end && a.getUint32(byte) === b.getUint32(byte)) byte += 4;
      const offset = byte - ((byte - start) % scalar.size);
      if (a.getUint8(byte) === b.getUint8(byte) || offset + scalar.size > end) continue;
      if (getScalar(scalar, a, offset) !== getScalar(scalar, b, offset))
        this.note(kind, stretch, scalar, offset);
    }
  }

  private addFloats(stretch: In, scalar: ScalarLayout, start: number, end: number): void {
    const { a, b } = stretch;
    const { size } = scalar;
    const isList = lengthOf(stretch) <= LIST_BYTES;
    let judges = true;
    for (let offset = start; offset + size <= end; offset += size) {
      const x = size === 8 ? a.getFloat64(offset, true) : numberAt(scalar, a, offset);
      const y = size === 8 ? b.getFloat64(offset, true) : numberAt(scalar, b, offset);
      if (size <= 8 ? this.agree(x, y) : this.agreeExactly(stretch, scalar, offset)) continue;
      const gap = Number.isFinite(x) && Number.isFinite(y) ? Math.abs(x - y) : Infinity;
      const larger = Math.max(Math.abs(x), Math.abs(y));
      judges &&= isList || this.isBefore('float', stretch, offset);
      if (judges) {
        const kind = this.judge(stretch, scalar, offset, gap, larger);
        this.note(kind, stretch, scalar, offset);
        if (kind === 'timer') continue;
      }
      if (gap > this.largestGap) this.largestGap = gap;
      if (larger > this.largestValue) this.largestValue = larger;
    }
  }

  private agree(x: number, y: number): boolean {
    if (Object.is(x, y)) return true;
    const { relative, absolute } = this.tolerance;
    const gap = Math.abs(x - y);
    return (
      relative + absolute > 0 &&
      gap < Infinity &&
      gap <= absolute + relative * Math.max(Math.abs(x), Math.abs(y))
    );
  }

  /** For floats that are wider than a double. */
  private agreeExactly({ a, b }: In, scalar: ScalarLayout, offset: number): boolean {
    const { relative, absolute } = this.tolerance;
    const agree = relative + absolute > 0 ? within(relative, absolute) : identical;
    return agree(realOf(getScalar(scalar, a, offset)), realOf(getScalar(scalar, b, offset)), scalar);
  }

  private judge(stretch: In, scalar: ScalarLayout, offset: number, gap: number, larger: number): Judgement {
    if (gap === Infinity) return 'float';
    const rounding = 2 ** (formatOf(scalar).precision * (this.roundedShare - 1));
    const isRounding = gap <= rounding * larger;
    // Two readings of the time of day agree in most of their digits.
    const timer =
      scalar.size === 8 &&
      (!isRounding || larger > 1e9) &&
      judgeAsTimer(...stretch.readingsAt(offset, scalar));
    if (timer === 'timer') return 'timer';
    if (isRounding || gap <= rounding * stretch.scaleAt(offset, scalar)) return 'rounding';
    return timer ? 'possible-timer' : 'float';
  }

  private isBefore(kind: Judgement, { origin }: In, offset: number): boolean {
    return origin + offset < (this.spots.get(kind)?.offset ?? Infinity);
  }

  private note(kind: Judgement, stretch: In, scalar: ScalarLayout, offset: number): void {
    if (!this.isBefore(kind, stretch, offset)) return;
    const [a, b] = [getScalar(scalar, stretch.a, offset), getScalar(scalar, stretch.b, offset)];
    this.spots.set(kind, { stretch, offset: stretch.origin + offset, scalar, a, b });
  }
}

export function numberAt(scalar: ScalarLayout, view: DataView, offset: number): number {
  return toNumber(getScalar(scalar, view, offset));
}

/** `ranks` is how many ranks' times may have been added up in the value. */
export function momentOf({ description }: JobSnapshot, { time }: Capture, ranks: number): Moment {
  return { elapsed: time * ranks, started: Date.parse(description.startedAt) / 1000 };
}

function lengthOf({ a, b }: Stretch): number {
  return Math.min(a.byteLength, b.byteLength);
}
