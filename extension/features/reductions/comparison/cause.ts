import { nameRanks } from '../../../core/rank-set';
import { countOf } from '../../../core/wording';
import type { Value } from '../../../layout/values';
import { formatCell, halfDigitsAgree, identical, valuesAgree, type Agreement } from '../cell-values';
import { cellsAgree, type Row, type Chunk } from '../cells';
import { expectationsAt } from '../expected';
import { sourcesOf } from '../fold';
import type { Difference } from './difference';

/** One run's side of a difference. */
export interface Side {
  readonly chunk: Chunk;
  readonly row: Row;
}

type Reason = Pick<Difference, 'cause' | 'explanation'>;

const ORDER_ONLY = 'so only the order of combining them differed.';

/** Why two results differ in a cell. */
export function explain(a: Side, b: Side, cell: number): Reason {
  const [inputsA, inputsB] = [sourcesOf(a.chunk, a.row), sourcesOf(b.chunk, b.row)];
  if ([...inputsA, ...inputsB].some(({ input }) => !input.has(cell))) {
    return { cause: 'unknown', explanation: 'Some inputs were not kept, so the cause is not known.' };
  }
  const layout = a.chunk.cell;
  const [expectedA, expectedB] = [a, b].map(({ chunk, row }) => expectationsAt(chunk, cell).get(row));
  const expectAlike = (agree: Agreement): boolean =>
    valuesAgree(layout, expectedA?.value, expectedB?.value, agree);
  const sameValuesIn = (start: string): Reason => {
    const faulty = [expectedA, expectedB].findIndex(
      (each) => each?.verdict === 'wrong' || each?.verdict === 'saturated',
    );
    if (faulty < 0) return { cause: 'order', explanation: `${start}, ${ORDER_ONLY}` };
    const run = faulty === 0 ? 'A' : 'B';
    return {
      cause: 'library',
      explanation: `${start}, and the MPI library's result in run ${run} does not follow from them.`,
    };
  };
  const text = (value: Value | undefined): string => formatCell(layout, value) ?? '?';

  if (inputsA.length === inputsB.length) {
    const changed = inputsA.flatMap((row, index) => {
      const other = inputsB[index]?.input;
      return other && !cellsAgree(layout, row.input, other, cell, identical) ? [{ row, other }] : [];
    });
    const [first] = changed;
    if (!first) return sameValuesIn('Every rank gave the same input in both runs');
    const ranks = nameRanks(changed.map(({ row }) => row.member.rank));
    const example = `rank ${first.row.member.rank} gave ${text(first.row.input.at(cell))} in A and ${text(first.other.at(cell))} in B`;
    return { cause: 'inputs', explanation: `The inputs already differed, on ${ranks}: ${example}.` };
  }

  const split = `The inputs are divided among ${countOf(inputsA.length, 'rank')} in A and ${inputsB.length} in B`;
  if (!expectedA || !expectedB) {
    return {
      cause: 'unknown',
      explanation: `${split}, and there is no expected value by which to compare them.`,
    };
  }
  if (expectAlike(identical)) return sameValuesIn(`${split} and combine exactly to the same value`);
  const totals = `${text(expectedA.value)} and ${text(expectedB.value)}`;
  return expectAlike(halfDigitsAgree)
    ? {
        cause: 'rounding',
        explanation:
          `${split} and combine exactly to ${totals}. A difference this small is what ranks get by summing ` +
          'their own shares in another order.',
      }
    : { cause: 'inputs', explanation: `${split} and already differed: they combine exactly to ${totals}.` };
}
