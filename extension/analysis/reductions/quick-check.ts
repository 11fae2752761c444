import { getScalar, isFloating } from '../../model/layout/scalars';
import { formatOf } from '../../model/reducers/real';
import type { Cells, Window } from '../../model/reductions/cells';

/**
 * Clears the usual cell in plain arithmetic, many times faster than the exact reducers. It is stricter than
 * they are, and false only means that they must look.
 */
export function quickCheck({ cell: scalar, rows, reduction }: Window): (cell: number) => boolean {
  const { shape, communicator, capture } = reduction;
  const name = capture.operator?.kind === 'predefined' ? capture.operator.name : '';
  const onePlainFold = shape !== 'scan' && shape !== 'exscan' && !communicator.remoteMembers;
  if (
    scalar.kind !== 'scalar' ||
    scalar.size > 8 ||
    !onePlainFold ||
    !['MPI_SUM', 'MPI_MIN', 'MPI_MAX'].includes(name)
  ) {
    return () => false;
  }
  const floating = isFloating(scalar);
  const slack =
    floating && name === 'MPI_SUM' ? 0.99 * (rows.length - 1) * 2 ** -formatOf(scalar).precision : 0;
  const read = (cells: Cells, cell: number): number =>
    cells.has(cell) ? Number(getScalar(scalar, cells.view, cells.offsetOf(cell))) : NaN;

  return (cell) => {
    let [sum, mass, least, greatest] = [0, 0, Infinity, -Infinity];
    for (const { input } of rows) {
      const value = read(input, cell);
      sum += value;
      mass += Math.abs(value);
      least = Math.min(least, value);
      greatest = Math.max(greatest, value);
    }
    if (!(mass <= (floating ? Number.MAX_VALUE : Number.MAX_SAFE_INTEGER))) return false;
    const expected = name === 'MPI_SUM' ? sum : name === 'MPI_MIN' ? least : greatest;
    return rows.every(
      ({ result }) => !result.has(cell) || Math.abs(read(result, cell) - expected) <= slack * mass,
    );
  };
}
