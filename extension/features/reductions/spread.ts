import { groupBy } from '../../core/collections';
import { nameRanks } from '../../core/rank-set';
import { toNumber } from '../../layout/scalars';
import { formatCell, scalarsOf } from './cell-values';
import type { Row, Chunk } from './cells';
import { expectationsAt } from './expected';
import { VERDICT_REMARKS } from './verdicts';

/** A statement about all members, with the row of a member that shows it. */
export interface Remark {
  readonly text: string;
  readonly row: number;
}

/** Summarises one cell where the members do not fit on a page: its extreme inputs, and the results by verdict. */
export function spreadOf(chunk: Chunk, cell: number): Remark[] {
  const remark = (what: string, rows: readonly Row[]): Remark[] =>
    rows[0]
      ? [
          {
            text: `${what} on ${nameRanks(rows.map(({ member }) => member.rank))}`,
            row: chunk.rows.indexOf(rows[0]),
          },
        ]
      : [];
  const inputs = chunk.rows
    .filter(({ input }) => input.has(cell))
    .map((row) => ({ row, value: toNumber(scalarsOf(row.input.at(cell))[0] ?? NaN) }));
  const numbers = inputs.filter(({ value }) => !Number.isNaN(value));
  const extreme = (name: string, best: (a: number, b: number) => number, start: number): Remark[] => {
    const bound = numbers.reduce((so, { value }) => best(so, value), start);
    const rows = numbers.filter(({ value }) => value === bound).map(({ row }) => row);
    return remark(`${name} input, ${formatCell(chunk.cell, rows[0]?.input.at(cell)) ?? ''},`, rows);
  };
  const nans = inputs.filter(({ value }) => Number.isNaN(value)).map(({ row }) => row);
  const verdicts = groupBy(expectationsAt(chunk, cell), ([, { verdict }]) => verdict);
  return [
    ...remark('NaN input', nans),
    ...extreme('Least', Math.min, Infinity),
    ...extreme('Greatest', Math.max, -Infinity),
    ...[...verdicts].flatMap(([verdict, judged]) =>
      verdict === null
        ? []
        : remark(
            `Result (${VERDICT_REMARKS[verdict] || 'follows from the inputs'})`,
            judged.map(([row]) => row),
          ),
    ),
  ];
}
