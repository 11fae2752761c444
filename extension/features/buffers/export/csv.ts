import { printable, printableLines } from '../../../core/printable';
import { UserError } from '../../../core/user-error';
import { formatCount } from '../../../core/wording';
import { formatScalar } from '../../../layout/format';
import { getScalar, isFloating, viewOf } from '../../../layout/scalars';
import { chunksOf } from '../buffer-data';
import { columnsOf, formatCell, take, type Column } from '../columns';
import { peerOfRow, type Table } from '../table';

/** The column limit of common spreadsheets. */
const MAX_COLUMNS = 16_384;
const CHUNK_BYTES = 1 << 15;

/** A heading line, then each row under its number. Numbers are exact. The names of enums' values come last. */
export async function* csvOf(table: Table): AsyncGenerator<string> {
  const columns = take(columnsOf(table.row), MAX_COLUMNS + 1);
  if (columns.length > MAX_COLUMNS) {
    throw new UserError(
      `One element has more than ${formatCount(MAX_COLUMNS)} fields, which is too wide for CSV.`,
      'Export it as npy or JSON.',
    );
  }
  const hasPeers = table.blocks.length > 0;
  const names = columns.map(({ path }) => spreadsheetText(printable(path)));
  const unused = (name: string): string => (names.includes(name) ? unused(`${name}_`) : name);
  const enums = columns.filter(({ layout }) => layout.kind === 'scalar' && layout.enumerators);
  const headings = [
    unused('row'),
    ...(hasPeers ? [unused('peer')] : []),
    ...names,
    ...enums.map(({ path }) => unused(spreadsheetText(printable(`${path}_name`)))),
  ];
  yield `${headings.join(',')}\n`;
  const { extent } = table.row;
  for await (const { first, count, bytes } of chunksOf(table.data, extent, table.shownRows, CHUNK_BYTES)) {
    const view = viewOf(bytes);
    let text = '';
    for (let row = 0; row < count; row++) {
      const number = table.rowNumbers?.[first + row] ?? first + row;
      text += hasPeers ? `${number},${peerOfRow(table, number) ?? ''}` : `${number}`;
      for (const column of columns) text += `,${cellOf(column, view, row * extent)}`;
      for (const column of enums) text += `,${nameOf(column, view, row * extent)}`;
      text += '\n';
    }
    yield text;
  }
}

/**
 * Quotes text where needed, and prefixes an apostrophe if a spreadsheet would read it as a formula or a
 * value. Control characters other than tabs and newlines are escaped.
 */
export function spreadsheetText(text: string): string {
  const misread =
    /^[^\p{L}_]|^(true|false)$|^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d+$/iu;
  const guarded = (misread.test(text) ? `'` : '') + printableLines(text);
  return /[",;\t\r\n]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}

function nameOf(column: Column, view: DataView, rowOffset: number): string {
  const text = formatCell(column, view, rowOffset, 'exact');
  return /^-\d+$|^\d*$/.test(text) ? text : spreadsheetText(text);
}

function cellOf(column: Column, view: DataView, rowOffset: number): string {
  const { layout, offset } = column;
  if (layout.kind !== 'scalar') return spreadsheetText(formatCell(column, view, rowOffset, 'exact'));
  if (rowOffset + offset + layout.size > view.byteLength) return '';
  const value = getScalar(layout, view, rowOffset + offset);
  return isFloating(layout) ? formatScalar(value, layout) : value.toString();
}
