import { memoized } from '../../../core/collections';
import type { Datatype } from '../../../core/datatype';
import type { Layout } from '../../../core/layout';
import type { FoldType } from '../../../core/screens';
import { packedLayout } from '../../../layout/datatype-layout';
import { leavesOf } from '../../../layout/leaves';
import { isFloating } from '../../../layout/scalars';
import { operationFor } from '../reducers/operations';

const BITWISE_OR_LOGICAL = /(AND|OR)$/;

const partsOf = memoized((cell: Layout) =>
  [...leavesOf(cell)].map(({ scalar, offset }) => ({ scalar, offset })),
);

/**
 * How the addon reduces such cells in ordinary arithmetic, many times faster than the exact reducers. `operator` must be
 * defined on `cell`. Null if no type of the machine holds its values.
 */
export function plainFoldFor(operator: string, cell: Layout): FoldType | null {
  const parts = partsOf(cell);
  const isTooWide = parts.some(
    ({ scalar }, index) =>
      scalar.size > 8 && (!isFloating(scalar) || (index > 0 && operator.endsWith('LOC'))),
  );
  return isTooWide && !BITWISE_OR_LOGICAL.test(operator) ? null : { operator, cellSize: cell.size, parts };
}

/** The same for a named datatype, on which the operator need not be defined. */
export function plainFoldOfNamed(operator: string, datatype: Datatype): FoldType | null {
  try {
    const cell = packedLayout(datatype);
    return cell.size > 0 && operationFor(operator, cell) ? plainFoldFor(operator, cell) : null;
  } catch {
    // A type that cannot be read fails the check only if a reduction has it.
    return null;
  }
}
