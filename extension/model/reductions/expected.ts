import type { Value } from '../layout/values';
import type { Operation, Verdict } from '../reducers/operation';
import type { Row, Window } from './cells';
import { foldCell } from './fold';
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

/** For each member whose result holds the cell, and whose inputs are all there. */
export function expectationsAt(window: Window, cell: number): Map<Row, Expectation> {
  const expectations = new Map<Row, Expectation>();
  foldCell(window, cell, (row, operation, sources) => {
    const result = row.result.at(cell);
    expectations.set(row, {
      value: operation.get(),
      winner: sources[operation.winner() ?? -1] ?? null,
      outOfRange: operation.outOfRange(),
      verdict: result === undefined ? null : operation.judge(result),
      accuracy: result === undefined ? null : (operation.accuracy?.(result) ?? null),
    });
  });
  return expectations;
}

/** Equal for members whose results are parts of one fold. */
export function foldKey({ group, inputs }: Share): string {
  return `${group}/${inputs}`;
}
