import type { CallSite } from '../../core/call-site';
import type { Layout, ScalarLayout } from '../../core/layout';
import type { NumpyArray } from '../../core/numpy-array';
import type { Recording } from '../../core/recording';
import { elementsIn } from '../../layout/numpy';
import { getScalar, isFloating, toNumber, viewOf } from '../../layout/scalars';

const CALLS_AT_EACH_END = 8;
const MAX_BYTES = 256 << 10;
/** The first rows are read even where they take more than `MAX_BYTES`. */
const MIN_ROWS = 4;

/** A constant matrix, as before the first step, says nothing of those that follow. */
type Symmetry = 'constant' | 'symmetric' | 'asymmetric';

/** Whether the site's kept sends of such an array are symmetric matrices with `rows` rows. */
export async function sendsSymmetricMatrices(
  recording: Recording,
  site: CallSite,
  { dtype, shape }: NumpyArray,
  rows: number,
): Promise<boolean> {
  const found = new Set<Symmetry>();
  for (const newestFirst of [false, true]) {
    const query = { sites: [site.key], direction: 'send', newestFirst, limit: CALLS_AT_EACH_END } as const;
    for (const capture of (await recording.captures(query)).captures) {
      if (capture.size !== elementsIn(shape) * dtype.extent) continue;
      const bytes = await recording.payload(capture, 0, Math.max(MAX_BYTES, MIN_ROWS * rows * dtype.extent));
      if (bytes) found.add(symmetryOf(bytes, dtype, rows));
      if (found.has('asymmetric')) return false;
    }
  }
  return found.has('symmetric');
}

/** Of square matrices that follow each other, as far as the bytes go. Mirrored values may differ by rounding. */
function symmetryOf(bytes: Uint8Array, dtype: Layout, rows: number): Symmetry {
  const count = Math.floor(bytes.length / dtype.extent);
  let symmetry: Symmetry = 'constant';
  for (const { layout, offset } of dtype.kind === 'struct' ? dtype.fields : [{ layout: dtype, offset: 0 }]) {
    if (layout.kind !== 'scalar') return 'asymmetric';
    const view = viewOf(bytes);
    const values = Float64Array.from({ length: count }, (_, index) =>
      toNumber(getScalar(layout, view, index * dtype.extent + offset)),
    );
    const largest = values.reduce(
      (most, value) => Math.max(most, Number.isFinite(value) ? Math.abs(value) : 0),
      0,
    );
    for (const [index, value] of values.entries()) {
      const [row, column] = [Math.floor(index / rows) % rows, index % rows];
      const mirrored = values[index + (column - row) * (rows - 1)];
      if (mirrored === undefined) continue;
      if (!Object.is(value, mirrored) && !(Math.abs(value - mirrored) <= roundingOf(layout) * largest))
        return 'asymmetric';
      if (!Object.is(value, values[0])) symmetry = 'symmetric';
    }
  }
  return symmetry;
}

/** Half the digits, which leaves room for an inverse. */
function roundingOf(scalar: ScalarLayout): number {
  return !isFloating(scalar) ? 0 : scalar.size > 4 ? 1e-8 : 1e-4;
}
