import type { Row, Chunk } from './cells';
import type { Operation } from './reducers/operation';

/**
 * Reduces one cell in rank order. For each member whose result holds the cell, `visit` gets the operation after it
 * has accepted exactly the inputs of that result. A result is skipped if any of its inputs is missing.
 */
export function foldCell(
  chunk: Chunk,
  cell: number,
  visit: (row: Row, operation: Operation, sources: readonly Row[]) => void,
): void {
  const { createOperation, rows, perElement } = chunk;
  if (!createOperation) return;
  const element = Math.floor(cell / perElement);
  let fold: { group: number; sources: Row[]; operation: Operation; accepted: number } | undefined;
  for (const row of rows) {
    const { share } = row.member;
    if (!share || share.first === null || element < share.first || element >= share.first + share.count)
      continue;
    if (fold?.group !== share.group) {
      const sources = rows.filter(({ member }) => member.group === share.group);
      if (chunk.before) sources.unshift(chunk.before);
      fold = { group: share.group, sources, operation: createOperation(cell, share.group), accepted: 0 };
    }
    for (; fold.accepted < share.inputs; fold.accepted++) {
      const input = fold.sources[fold.accepted]?.input.at(cell);
      if (input === undefined) break;
      fold.operation.accept(input);
    }
    if (fold.accepted === share.inputs && fold.operation.isKnown()) visit(row, fold.operation, fold.sources);
  }
}

/** The rows whose inputs make up a row's result. */
export function sourcesOf({ rows }: Chunk, { member: { share } }: Row): Row[] {
  return rows.filter(({ member }) => member.group === share?.group && member.localRank < share.inputs);
}
