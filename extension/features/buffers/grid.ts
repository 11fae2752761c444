import { UserError } from '../../core/user-error';
import { formatCount } from '../../core/wording';

/** The user's description of a buffer as a matrix. */
export interface GridChoice {
  /** `128 x 256`. One side may be `*`, which lets ranks' tiles differ in size. */
  readonly shape: string;
  /** Ghost cells to leave out on every side. */
  readonly margin: number;
  /** The first index runs fastest, as in Fortran. */
  readonly columnMajor: boolean;
}

export interface Shape {
  readonly height: number;
  readonly width: number;
}

/** A matrix, downsampled by averaging to `cellsDown` by `cellsAcross` cells. */
export interface Tile extends Shape {
  readonly cellsDown: number;
  readonly cellsAcross: number;
  /** Row by row. A cell that covers a NaN is NaN. */
  readonly means: Float64Array;
  /** Zero for a cell of which nothing was kept. */
  readonly kept: Uint8Array;
}

const EXAMPLE = 'Give rows and columns, such as 128 x 256 or * x 256.';

export function resolveShape({ shape, margin }: GridChoice, rows: number): Shape {
  const sides = /^[([]?\s*(\d+|\*|-1)\s*(?:[x×,*\s]|\]\s*\[)\s*(\d+|\*|-1)\s*[)\]]?$/i.exec(shape.trim());
  const [first = NaN, second = NaN] = (sides ?? [])
    .slice(1)
    .map((side) => (side === '-1' ? NaN : Number(side)));
  if (!(first > 0 || second > 0)) throw new UserError(`"${shape}" is not a shape.`, EXAMPLE);
  const height = Number.isNaN(first) ? rows / second : first;
  const width = Number.isNaN(second) ? rows / first : second;
  if (!Number.isInteger(height) || !Number.isInteger(width) || height * width !== rows) {
    throw new UserError(
      `The shape ${shape} does not fit ${formatCount(rows)} values.`,
      `Try ${suggestShape(rows)}.`,
    );
  }
  if (!Number.isInteger(margin) || margin < 0 || 2 * margin >= Math.min(height, width)) {
    throw new UserError(
      `${margin} ghost cells do not fit the shape ${shape}.`,
      'Give a smaller whole number.',
    );
  }
  return { height, width };
}

/** Uses the datatype's last dimension as the width if there is one, or else the shape nearest to a square. */
export function suggestShape(rows: number, dimensions: readonly number[] = []): string {
  const last = dimensions.at(-1);
  if (last && last < rows && rows % last === 0) return `${rows / last} x ${last}`;
  let height = Math.max(1, Math.floor(Math.sqrt(rows)));
  while (rows % height !== 0) height--;
  return `${height} x ${rows / height}`;
}

/** A Cartesian topology as tiles down and across; null if more than two dimensions are larger than 1. */
export function tileGridOf(dimensions: readonly number[]): Shape | null {
  const sides = dimensions.length > 2 ? dimensions.filter((side) => side > 1) : dimensions;
  const [height = 1, width = 1] = sides;
  return sides.length > 2 ? null : { height, width };
}

export function transposed({ height, width, cellsDown, cellsAcross, means, kept }: Tile): Tile {
  const source = (cell: number): number => (cell % cellsDown) * cellsAcross + Math.floor(cell / cellsDown);
  return {
    height: width,
    width: height,
    cellsDown: cellsAcross,
    cellsAcross: cellsDown,
    means: means.map((_, cell) => means[source(cell)] ?? NaN),
    kept: kept.map((_, cell) => kept[source(cell)] ?? 0),
  };
}
