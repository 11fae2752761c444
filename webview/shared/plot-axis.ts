/**
 * Maps values to axis positions and back. uPlot draws no axis for very large or very small numbers, which are
 * common in residuals and diverging runs, so it is given positions of ordinary magnitude.
 */
export interface Projection {
  /** Null for what the axis cannot show. */
  position(value: number): number | null;
  value(position: number): number;
}

const ORDINARY_EXPONENT = 9;
const LEAST_EXPONENT = -300;

export const LOGARITHMIC: Projection = {
  position: (value) => (value > 0 && value < Infinity ? Math.log10(value) : null),
  value: (position) => 10 ** position,
};

export function linearProjection(columns: readonly ArrayLike<number>[]): Projection {
  let largest = 0;
  for (const column of columns) {
    for (const value of Array.from(column)) {
      if (Number.isFinite(value)) largest = Math.max(largest, Math.abs(value));
    }
  }
  const exponent = largest === 0 ? 0 : Math.max(LEAST_EXPONENT, Math.floor(Math.log10(largest)));
  const unit = Math.abs(exponent) > ORDINARY_EXPONENT ? 10 ** exponent : 1;
  return {
    position: (value) => (Number.isFinite(value) ? value / unit : null),
    value: (position) => position * unit,
  };
}

export function formatTick(tick: number): string {
  if (!Number.isFinite(tick)) return '';
  const rounded = +tick.toPrecision(13);
  const size = Math.abs(rounded);
  if (size !== 0 && (size < 1e-3 || size >= 1e7)) return rounded.toExponential();
  return rounded.toLocaleString('en-US', { maximumSignificantDigits: 13 });
}
