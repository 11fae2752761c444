import { memoized } from '../../../core/collections';
import type { Layout } from '../../../core/layout';
import type { FoldType, Screens } from '../../../core/screens';
import { leavesOf, type Leaf } from '../../../layout/leaves';
import { getScalar, isFloating } from '../../../layout/scalars';
import { haveSameBytes, type Cells, type Row, type Chunk } from '../cells';
import { isNaNValue } from '../reducers/real';
import { plainFoldFor } from './plain-folds';

const floatsOf = memoized((layout: Layout) =>
  [...leavesOf(layout)].filter(({ scalar }) => isFloating(scalar)),
);

/** The addon folds about this many values at a time, since other work waits meanwhile. */
const VALUES_PER_FOLD = 1 << 20;

type CellTest = (cell: number) => boolean;
type Folder = Pick<Screens, 'doubtedCells'>;

/** A fast test that a cell of the chunk is right. False only means that the exact reducers must check it. */
export function quickCheck(chunk: Chunk, folder: Folder): CellTest {
  const { reduction, createOperation, rows } = chunk;
  const { operator } = reduction.capture;
  if (!createOperation) return operator?.kind === 'user' ? (cell) => hasNoSymptom(chunk, cell) : () => false;
  const fold =
    operator?.kind === 'predefined' && !reduction.window && plainFoldFor(operator.name, chunk.cell);
  if (!fold) return () => false;
  const first = foldsToResults(folder, fold, rows, 0);
  if (!reduction.communicator.remoteMembers) return first;
  const second = foldsToResults(folder, fold, rows, 1);
  return (cell) => first(cell) && second(cell);
}

/**
 * The end of a run of cells, from `first` and before `stop`, whose every part is NaN in some input and in each result.
 * In those only the NaN input needs reporting.
 */
export function endOfPassedNaNs(
  { cell: layout, rows, reduction }: Chunk,
  first: number,
  stop: number,
): number {
  if (reduction.capture.operator?.kind !== 'predefined' || reduction.communicator.remoteMembers) return first;
  if (layout.kind !== 'scalar' && (layout.kind !== 'struct' || layout.role !== 'complex')) return first;
  const parts = floatsOf(layout);
  // The first input is part of every result, also in a scan.
  const contributors = reduction.shape.endsWith('scan') ? rows.slice(0, 1) : rows;
  let end = parts.length > 0 ? stop : first;
  for (const part of parts) {
    end = contributors.reduce((from, { input }) => endOfNaNs(input, part, from, end), first);
    for (const { result } of rows) {
      const firstNumber = endOfNaNs(result, part, Math.max(first, result.first), end);
      if (result.has(firstNumber)) end = Math.min(end, firstNumber);
    }
  }
  return end;
}

function endOfNaNs(cells: Cells, part: Leaf, first: number, stop: number): number {
  let cell = first;
  while (cell < stop && isNaNAt(cells, cell, part)) cell++;
  return cell;
}

export function holdsNaN(layout: Layout, cells: Cells, cell: number): boolean {
  return cells.has(cell) && floatsOf(layout).some((part) => isNaNAt(cells, cell, part));
}

function isNaNAt(cells: Cells, cell: number, { scalar, offset }: Leaf): boolean {
  return cells.has(cell) && isNaNValue(getScalar(scalar, cells.view, cells.offsetOf(cell) + offset));
}

/** Tests the inputs of one group, and the results that they make. */
function foldsToResults(folder: Folder, fold: FoldType, rows: readonly Row[], group: number): CellTest {
  const inputs = rows.filter(({ member }) => member.group === group).map(({ input }) => input);
  const results = rows.flatMap(({ member: { share }, result }) =>
    share?.group === group ? { cells: result, inputs: share.inputs } : [],
  );
  // The root's group of an intercommunicator gives nothing to MPI_Reduce.
  if (results.length === 0 && inputs.every(({ first, end }) => first === end)) return () => true;
  const kept = inputs.reduce((least, { end }) => Math.min(least, end), Infinity);
  let first = 0;
  let doubts: Uint8Array = new Uint8Array();
  return (cell) => {
    if (cell >= kept) return false;
    if (cell < first || cell >= first + doubts.length) {
      first = cell;
      const end = Math.min(kept, first + Math.ceil(VALUES_PER_FOLD / inputs.length));
      doubts = folder.doubtedCells(fold, { first, end, inputs, results });
    }
    return doubts[cell - first] === 0;
  };
}

/**
 * Without an expected value, a user-defined operator is checked only for a NaN and for results that differ between
 * ranks.
 */
function hasNoSymptom({ cell: layout, rows, reduction }: Chunk, cell: number): boolean {
  let first: Cells | undefined;
  for (const { result } of rows) {
    if (!result.has(cell) || (first && haveSameBytes(layout, first, result, cell))) continue;
    if ((first && reduction.shape === 'allreduce') || holdsNaN(layout, result, cell)) return false;
    first = result;
  }
  return true;
}
