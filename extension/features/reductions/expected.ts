import type { Value } from '../../layout/values';
import { haveSameBytes, type Row, type Chunk } from './cells';
import { foldCell } from './fold';
import type { Operation, Verdict } from './reducers/operation';
import type { Share } from './reduction';

/** What one member's result should hold in one cell. */
export interface Expectation {
  readonly value: Value;
  /** The member whose input was picked, for an operator that picks one. */
  readonly winner: Row | null;
  /** The true value as text, if the type cannot hold it. */
  readonly outOfRange: string | null;
  /** Null while the member has no result. */
  readonly verdict: Verdict | null;
  readonly accuracy: ReturnType<NonNullable<Operation['accuracy']>>;
}

/** The expected value of a cell, for each member whose result holds it and whose inputs were all recorded. */
export function expectationsAt(chunk: Chunk, cell: number): Map<Row, Expectation> {
  const expectations = new Map<Row, Expectation>();
  let last: { row: Row; expectation: Expectation } | undefined;
  foldCell(chunk, cell, (row, operation, sources) => {
    if (!last || !expectAlike(chunk, last.row, row, cell)) {
      const result = row.result.at(cell);
      const expectation = {
        value: operation.get(),
        winner: sources[operation.winner() ?? -1] ?? null,
        outOfRange: operation.outOfRange(),
        verdict: result === undefined ? null : operation.judge(result),
        accuracy: result === undefined ? null : (operation.accuracy?.(result) ?? null),
      };
      last = { row, expectation };
    }
    expectations.set(row, last.expectation);
  });
  return expectations;
}

/** Whether two members have the same result of the same fold, as all do after most reductions. */
function expectAlike({ cell: layout }: Chunk, a: Row, b: Row, cell: number): boolean {
  const [first, second] = [a.member.share, b.member.share];
  const sameFold = first?.group === second?.group && first?.inputs === second?.inputs;
  return (
    sameFold && a.result.has(cell) && b.result.has(cell) && haveSameBytes(layout, a.result, b.result, cell)
  );
}

/** The same key for members whose results are reduced from the same inputs. */
export function foldKey({ group, inputs }: Share): string {
  return `${group}/${inputs}`;
}
