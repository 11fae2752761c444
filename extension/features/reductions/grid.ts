import type { Value } from '../../layout/values';
import { formatCell } from './cell-values';
import { nameCell, type Row, type Chunk } from './cells';
import { expectationsAt, foldKey } from './expected';
import type { Accuracy, Verdict } from './reducers/operation';
import { describeState } from './reducers/reducer';

/** A chunk as text, for the panel and the command line. Missing values are null. */
export interface Grid {
  readonly columns: readonly GridColumn[];
  readonly rows: readonly GridRow[];
  /** The expected value differs between ranks, as in a scan. The columns then have none. */
  readonly expectedByRank: boolean;
}

export interface GridColumn {
  readonly cell: number;
  readonly label: string;
  /** For accumulates: what the window held. */
  readonly before: string | null;
  readonly expected: string | null;
  readonly outOfRange: string | null;
}

export interface GridRow {
  readonly rank: number;
  readonly localRank: number;
  readonly contributes: boolean;
  readonly getsResult: boolean;
  readonly cells: readonly GridCell[];
}

export interface GridCell {
  readonly input: string | null;
  readonly wins: boolean;
  /** The rank's result holds this cell, whether or not that was kept. */
  readonly owned: boolean;
  readonly result: string | null;
  readonly expected: string | null;
  readonly verdict: Verdict | null;
  readonly accuracy: Accuracy | null;
}

export interface FoldStep {
  readonly rank: number;
  readonly group: number;
  readonly input: string | null;
  /** The reducer's state after this input; null if there is no input, or no reducer for the operator. */
  readonly state: string | null;
  readonly value: string | null;
  /** For an operator that picks one input: this one is picked so far. */
  readonly leads: boolean;
}

/** The columns cover all members, whichever rows are `shown`. */
export function gridOf(chunk: Chunk, shown: readonly Row[] = chunk.rows): Grid {
  const { rows, first, end, perElement } = chunk;
  const format = (value: Value | undefined): string | null => formatCell(chunk.cell, value);
  const expectedByRank =
    new Set(rows.flatMap(({ member }) => (member.share ? foldKey(member.share) : []))).size > 1;
  const folds = Array.from({ length: Math.max(0, end - first) }, (_, index) => {
    const expectations = expectationsAt(chunk, first + index);
    const lastOfGroups = new Map([...expectations].map(([row, each]) => [row.member.group, each.winner]));
    return { cell: first + index, expectations, winners: new Set(lastOfGroups.values()) };
  });
  const cellsOf = (row: Row): GridCell[] =>
    folds.map(({ cell, expectations, winners }) => {
      const { value, verdict = null, accuracy = null } = expectations.get(row) ?? {};
      const { share } = row.member;
      const place = Math.floor(cell / perElement) - (share?.first ?? NaN);
      return {
        input: format(row.input.at(cell)),
        wins: winners.has(row),
        owned: place >= 0 && place < (share?.count ?? 0),
        result: format(row.result.at(cell)),
        expected: format(value),
        verdict,
        accuracy,
      };
    });
  return {
    expectedByRank,
    columns: folds.map(({ cell, expectations }) => {
      const last = [...expectations.values()].at(-1);
      const expected = expectedByRank ? null : format(last?.value);
      const before = format(chunk.before?.input.at(cell));
      return { cell, label: nameCell(chunk, cell), before, expected, outOfRange: last?.outOfRange ?? null };
    }),
    rows: shown.map((row) => {
      const { rank, localRank, contributes, share } = row.member;
      return { rank, localRank, contributes, getsResult: share !== null, cells: cellsOf(row) };
    }),
  };
}

/**
 * Reduces the recorded inputs in rank order, and returns a step for each row in `shown`. Each group of an
 * intercommunicator is reduced separately.
 */
export function foldSteps(chunk: Chunk, cell: number, shown: readonly Row[]): FoldStep[] {
  const operations = [0, 1].map((group) => chunk.createOperation?.(cell, group));
  const before = chunk.before?.input.at(cell);
  if (before !== undefined) operations[0]?.accept(before);
  const accepted = [before === undefined ? 0 : 1, 0];
  const wanted = new Set(shown);
  const steps: FoldStep[] = [];
  for (const row of chunk.rows) {
    const { rank, group, contributes } = row.member;
    if (!contributes) continue;
    const input = row.input.at(cell);
    const operation = input === undefined ? undefined : operations[group];
    const position = accepted[group] ?? 0;
    if (operation && input !== undefined) {
      operation.accept(input);
      accepted[group] = position + 1;
    }
    if (!wanted.has(row)) continue;
    const known = operation?.isKnown() ? operation : undefined;
    steps.push({
      rank,
      group,
      input: formatCell(chunk.cell, input),
      state: known ? describeState(known.state()) : null,
      value: known ? formatCell(chunk.cell, known.get()) : null,
      leads: known?.winner() === position,
    });
  }
  return steps;
}
