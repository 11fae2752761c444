import { typeNameOf, type Layout, type ScalarLayout } from '../../../core/layout';
import { UserError } from '../../../core/user-error';
import { formatBytes, formatCount } from '../../../core/wording';
import { leafCount, leavesOf, type Leaf } from '../../../layout/leaves';
import { isFloating, isSigned, putScalar, type ScalarValue } from '../../../layout/scalars';

export const MAX_BUFFER_BYTES = 2 ** 30;
const MAX_FIELDS = 65_536;

export function allocate(layout: Layout, count: number): Uint8Array {
  const size = layout.extent * count;
  if (size <= MAX_BUFFER_BYTES) return new Uint8Array(size);
  throw new UserError(
    `${formatCount(count)} × ${typeNameOf(layout)} takes ${formatBytes(size)}.`,
    `Give a count that takes at most ${formatBytes(MAX_BUFFER_BYTES)}.`,
  );
}

export function fieldsOf(layout: Layout): Leaf[] {
  if (leafCount(layout) <= MAX_FIELDS) return [...leavesOf(layout)];
  throw new UserError(
    `${typeNameOf(layout)} has more than ${formatCount(MAX_FIELDS)} scalars.`,
    'Pass its arrays as buffers of their own.',
  );
}

/** `putScalar` with a fast path for small integers, since a buffer may hold millions. */
export function writerOf(scalar: ScalarLayout, view: DataView): (offset: number, value: ScalarValue) => void {
  const { size, bits, encoding } = scalar;
  const isPlain = !isFloating(scalar) && size <= 4 && !bits && encoding !== 'bool';
  const least = isSigned(scalar) ? -(2 ** (8 * size - 1)) : 0;
  const end = least + 2 ** (8 * size);
  return (offset, value) => {
    const fits =
      isPlain && typeof value === 'number' && Number.isInteger(value) && value >= least && value < end;
    if (!fits) putScalar(scalar, view, offset, value);
    else if (size === 4) view.setUint32(offset, value, true);
    else if (size === 2) view.setUint16(offset, value, true);
    else view.setUint8(offset, value);
  };
}
