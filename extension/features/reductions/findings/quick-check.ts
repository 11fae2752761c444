import { memoized } from '../../../core/collections';
import type { Layout } from '../../../core/layout';
import { leavesOf, type Leaf } from '../../../layout/leaves';
import { getScalar, isFloating } from '../../../layout/scalars';
import { haveSameBytes, type Cells, type Row, type Chunk } from '../cells';
import { isNaNValue } from '../reducers/real';
import { plainFoldFor, type PlainFold } from './plain-folds';

const floatsOf = memoized((layout: Layout) =>
  [...leavesOf(layout)].filter(({ scalar }) => isFloating(scalar)),
);

/** Folds are cached by layout and operator, since most jobs make many small reductions. */
const foldsOf = memoized<Layout, Map<string, PlainFold | null>>(() => new Map());

/** A fast test that a cell of the chunk is right. False only means that the exact reducers must check it. */
export function quickCheck(chunk: Chunk): (cell: number) => boolean {
  const { reduction, createOperation, rows } = chunk;
  const { operator } = reduction.capture;
  if (!createOperation) return operator?.kind === 'user' ? (cell) => hasNoSymptom(chunk, cell) : () => false;
  if (operator?.kind !== 'predefined' || reduction.communicator.remoteMembers || reduction.window)
    return () => false;
  const folds = foldsOf(chunk.cell);
  const fold = folds.get(operator.name) ?? plainFoldFor(operator.name, chunk.cell);
  folds.set(operator.name, fold);
  return fold ? (cell) => foldsToResults(fold, rows, cell) : () => false;
}

/**
 * Whether every part of the cell is NaN in some input and in each result. Then only the NaN input needs reporting.
 */
export function onlyPassesNaN({ cell: layout, rows, reduction }: Chunk, cell: number): boolean {
  if (reduction.capture.operator?.kind !== 'predefined') return false;
  if (layout.kind !== 'scalar' && (layout.kind !== 'struct' || layout.role !== 'complex')) return false;
  const parts = floatsOf(layout);
  // The first input is part of every result, also in a scan.
  const passes = (part: Leaf): boolean =>
    rows
      .slice(0, reduction.shape.endsWith('scan') ? 1 : undefined)
      .some(({ input }) => isNaNAt(input, cell, part)) &&
    rows.every(({ result }) => !result.has(cell) || isNaNAt(result, cell, part));
  return parts.length > 0 && !reduction.communicator.remoteMembers && parts.every(passes);
}

export function holdsNaN(layout: Layout, cells: Cells, cell: number): boolean {
  return cells.has(cell) && floatsOf(layout).some((part) => isNaNAt(cells, cell, part));
}

function isNaNAt(cells: Cells, cell: number, { scalar, offset }: Leaf): boolean {
  return cells.has(cell) && isNaNValue(getScalar(scalar, cells.view, cells.offsetOf(cell) + offset));
}

function foldsToResults(fold: PlainFold, rows: readonly Row[], cell: number): boolean {
  fold.restart();
  // Rows are in rank order, so each result of a scan is compared as soon as its inputs have been accepted.
  let [accepted, compared] = [0, 0];
  for (const { input } of rows) {
    if (!input.has(cell) || !fold.accept(input.view, input.offsetOf(cell))) return false;
    accepted++;
    for (let row; (row = rows[compared]) && (row.member.share?.inputs ?? 0) <= accepted; compared++) {
      if (row.result.has(cell) && !fold.allows(row.result.view, row.result.offsetOf(cell))) return false;
    }
  }
  return true;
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
