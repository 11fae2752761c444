import { setImmediate } from 'node:timers/promises';
import { UserError } from '../../../core/user-error';
import { formatCount } from '../../../core/wording';
import { formatScalar, shortNumber } from '../../../layout/format';
import { orErrorMessage } from '../capture-cache';
import { requireField, type Column } from '../columns';
import { spreadsheetText } from '../export/csv';
import { LruCache } from '../lru-cache';
import { hexMapOf, readPage } from '../page';
import { showColumn } from '../show';
import type { FieldStatistics, Page, RowOrder, RowRequest, TableRef } from '../shown';
import type { FieldSummary } from '../summary';
import { MAX_COLUMNS, shownColumns, type Part, type Table } from '../table';
import { selectRows, summarise, type RowSelection, type ScanOptions } from './scans';

export const SPARKLINE_BUCKETS = 80;
const CELLS_PER_PAGE = 4096;
const MAX_COPIED_CELLS = 200_000;

/** Rows and statistics of one buffer at a time. */
export class TableReader {
  /** Only one selection is cached, since it may take 40 MiB. */
  private readonly selections = new LruCache<RowSelection>(1);

  constructor(private readonly cache: { table(ref: TableRef): Promise<Part> }) {}

  async page(
    { ref, order, format, first: wanted, count }: RowRequest,
    work: ScanOptions = {},
  ): Promise<Page> {
    const { table } = await this.cache.table(ref);
    const selection = await this.select(ref, table, order, work);
    const columns = shownColumns(table).slice(0, MAX_COLUMNS);
    const listed = selection?.rows.length ?? table.shownRows;
    const first = Math.max(0, Math.min(wanted, listed - count));
    const indices = indicesOf(selection, first, Math.min(listed, first + count));
    const options = { columns, format, hex: hexMapOf(table) };
    const earlier = await this.earlierTable(ref, table);
    const marked = await orErrorMessage(readPage(table, indices, { ...options, earlier }));
    const rows = typeof marked === 'string' ? await readPage(table, indices, options) : marked;
    const { extent } = table.memoryRow;
    const matches = selection?.matches ?? listed;
    return { first, listed, matches, columns: columns.map(showColumn), rows, hex: options.hex, extent };
  }

  /** A row's position after filtering and sorting; -1 if it is not listed. */
  async positionOf(ref: TableRef, order: RowOrder, row: number, work: ScanOptions = {}): Promise<number> {
    const { table } = await this.cache.table(ref);
    const selection = await this.select(ref, table, order, work);
    return selection?.rows.indexOf(row) ?? (row < table.shownRows ? row : -1);
  }

  /** Rows as tab-separated text with a heading line, for pasting into a spreadsheet. */
  async text({ ref, order, format, first, count }: RowRequest, work: ScanOptions = {}): Promise<string> {
    const { table } = await this.cache.table(ref);
    const selection = await this.select(ref, table, order, work);
    const columns = shownColumns(table).slice(0, MAX_COLUMNS);
    const end = Math.min(first + count, selection?.rows.length ?? table.shownRows);
    if ((end - first) * columns.length > MAX_COPIED_CELLS) {
      throw new UserError(
        `At most ${formatCount(MAX_COPIED_CELLS)} cells can be copied.`,
        'Export the buffer instead.',
      );
    }
    const lines = [['row', ...columns.map(({ path }) => spreadsheetText(path))]];
    const step = Math.ceil(CELLS_PER_PAGE / Math.max(1, columns.length));
    for (let next = first; next < end; next += step) {
      await setImmediate(undefined, { signal: work.signal });
      const rows = await readPage(table, indicesOf(selection, next, Math.min(end, next + step)), {
        columns,
        format,
      });
      const guard = (cell: string, column: number): string =>
        isNumeric(columns[column], cell) ? cell.replace(/ '.*/u, '') : spreadsheetText(cell);
      for (const { index, cells } of rows) lines.push([`${index}`, ...cells.map(guard)]);
    }
    return lines.map((cells) => `${cells.join('\t')}\n`).join('');
  }

  async statistics(ref: TableRef, work: ScanOptions = {}): Promise<FieldStatistics[]> {
    const { table } = await this.cache.table(ref);
    const columns = shownColumns(table).slice(0, MAX_COLUMNS);
    const paths = columns.filter(({ kind }) => kind === 'scalar').map(({ path }) => path);
    const summaries = await summarise(table, paths, SPARKLINE_BUCKETS, work);
    return summaries.map((summary, index) => statisticsOf(table, paths[index] ?? '', summary));
  }

  private async select(
    ref: TableRef,
    table: Table,
    order: RowOrder,
    work: ScanOptions,
  ): Promise<RowSelection | null> {
    if (order.filter.trim() === '' && !order.sort) return null;
    return this.selections.getOrCreate([{ ...ref, earlierId: null }, order], () =>
      selectRows(table, order, work),
    );
  }

  private async earlierTable(ref: TableRef, table: Table): Promise<Table | undefined> {
    if (ref.earlierId === null) return undefined;
    const earlier = await orErrorMessage(this.cache.table({ ...ref, id: ref.earlierId }));
    if (typeof earlier === 'string' || earlier.id !== ref.part) return undefined;
    const shapeOf = (one: Table): string =>
      JSON.stringify([
        one.row.extent,
        shownColumns(one).map((column) => [column.offset, showColumn(column)]),
      ]);
    return shapeOf(earlier.table) === shapeOf(table) ? earlier.table : undefined;
  }
}

export function statisticsOf(table: Table, path: string, summary: FieldSummary): FieldStatistics {
  const { scalar } = requireField(table.row, path);
  const { finite, nans, infinities, mean, envelope } = summary;
  const [min = null, max = null] = [summary.min, summary.max].map(
    (extreme) => extreme && { text: formatScalar(extreme.value, scalar, 'short'), row: extreme.row },
  );
  const count = finite + nans + infinities;
  const hasMean = finite > 0 && !scalar.enumerators;
  return { path, count, nans, infinities, mean: hasMean ? shortNumber(mean) : '', min, max, envelope };
}

function isNumeric(column: Column | undefined, cell: string): boolean {
  return column?.layout.kind === 'scalar' && (!column.layout.enumerators || /^-?\d\w*$/.test(cell));
}

function indicesOf(selection: RowSelection | null, first: number, end: number): number[] {
  return Array.from({ length: end - first }, (_, step) => selection?.rows[first + step] ?? first + step);
}
