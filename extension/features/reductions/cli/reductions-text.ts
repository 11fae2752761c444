import { MAX_RANKS_LISTED, table } from '../../../cli/output';
import { groupBy } from '../../../core/collections';
import { nameRanks } from '../../../core/rank-set';
import type { Recording } from '../../../core/recording';
import { baseName, countOf, formatCount } from '../../../core/wording';
import { cellTypeOf, readChunk } from '../cells';
import { gridOf, type GridCell, type GridRow } from '../grid';
import { headingOf, type UserOperator } from '../heading';
import { memberCallsOf } from '../member-calls';
import { progressOf } from '../progress';
import type { Reduction } from '../reduction';
import { formatUlps, VERDICT_REMARKS } from '../verdicts';

const CONDENSED_LINES = 8;

/** A heading, then a table of the inputs, the expected value and the results. */
export async function describeReduction(
  recording: Recording,
  reduction: Reduction,
  cells: number,
  allRanks: boolean,
): Promise<string[]> {
  const { call, place, callNumber, op, count, datatype, communicator, root, userOp } = headingOf(reduction);
  const { columns, rows, expectedByRank } = gridOf(await readChunk(recording, reduction, 0, cells));
  const calls = await memberCallsOf(recording, reduction);
  const callOf = new Map(rows.map((row, index) => [row, calls?.[index]]));
  const origin = (row: GridRow): string[] => {
    const call = callOf.get(row);
    return call ? [`${call.variable ? `${call.variable} ` : ''}at ${call.place}`] : [];
  };
  const block = (
    label: string,
    among: readonly GridRow[],
    text: (cell: GridCell) => string,
    remarks: (row: GridRow) => string[] = () => [],
  ): string[][] => {
    const lines = among.map((row) => ({ row, texts: [...row.cells.map(text), ...remarks(row)] }));
    const listed =
      allRanks || lines.length <= MAX_RANKS_LISTED
        ? lines.map(({ row, texts }) => [`rank ${row.rank}`, ...texts])
        : condense(lines);
    return listed.map((line, index) => [index === 0 ? label : '', ...line]);
  };
  const receivers = rows.filter(({ getsResult }) => getsResult);
  const summary = (label: string, values: readonly (string | null)[]): string[][] =>
    values.some((value) => value !== null) ? [[label, '', ...values.map((value) => value ?? '')]] : [];
  const expects = rows.some((row) => row.cells.some(({ expected }) => expected !== null));
  const body = [
    ...(columns.length > 1 ? [['element', '', ...columns.map(({ label }) => label)]] : []),
    ...summary(
      'window',
      columns.map(({ before }) => before),
    ),
    ...block(
      'input',
      rows.filter(({ contributes }) => contributes),
      ({ input, wins }) => `${input ?? '?'}${wins ? ' wins' : ''}`,
      origin,
    ),
    ...summary(
      'exact',
      columns.map(({ outOfRange }) => outOfRange),
    ),
    ...summary(
      'expected',
      columns.map(({ expected }) => expected),
    ),
    ...(expectedByRank && expects ? block('expected', receivers, ({ expected }) => expected ?? '?') : []),
    ...block('result', receivers, describeResult),
  ];
  const hidden = count * cellTypeOf(reduction).perElement - columns.length;
  const details = [
    ...(userOp ? [describeUserOperator(userOp)] : []),
    ...(columns.length > 0 ? table(body) : []),
    ...(hidden > 0 ? [`${countOf(hidden, 'more value')} in each input: see --elements.`] : []),
    ...(await progressOf(recording, reduction)).notes,
  ];
  return [
    `${call} at ${place}, call ${formatCount(callNumber)}: ${op} of ${formatCount(count)} × ${datatype} ` +
      `on ${communicator}${root === null ? '' : ` to rank ${root}`}`,
    ...details.map((line) => `  ${line}`),
  ];
}

/**
 * Ranks with the same values share a line. If the lines are too many, those with a NaN, a winner or a remark are
 * kept first.
 */
function condense(lines: readonly { row: GridRow; texts: string[] }[]): string[][] {
  const groups = [...groupBy(lines, ({ texts }) => texts.join('\n')).values()];
  const isNotable = ([{ row }]: (typeof groups)[number]): boolean =>
    row.cells.some(
      ({ input, wins, verdict }) =>
        wins || input?.includes('NaN') || ((verdict ?? 'right') !== 'right' && verdict !== 'nan-input'),
    );
  const kept = new Set(
    [...groups.filter(isNotable), ...groups.filter((group) => !isNotable(group))].slice(0, CONDENSED_LINES),
  );
  const rest = groups.reduce((sum, group) => sum + (kept.has(group) ? 0 : group.length), 0);
  return [
    ...groups
      .filter((group) => kept.has(group))
      .map((group) => [nameRanks(group.map(({ row }) => row.rank)), ...group[0].texts]),
    ...(rest > 0 ? [[`${formatCount(rest)} more: see --all-ranks`]] : []),
  ];
}

function describeResult({ owned, result, verdict, accuracy }: GridCell): string {
  if (!owned) return '';
  const error = accuracy && accuracy.ulps > 0 ? `${formatUlps(accuracy)} off` : '';
  const remark = (verdict && VERDICT_REMARKS[verdict]) || error;
  return `${result ?? '?'}${remark && ` (${remark})`}`;
}

function describeUserOperator({ location, commutes }: UserOperator): string {
  const place = location ? ` at ${baseName(location.file)}:${location.line}` : '';
  return `User-defined operator${place}, declared ${commutes ? 'commutative' : 'not commutative'}.`;
}
