import type { NumberFormat } from '../../layout/format';
import { leafCount, leavesOf } from '../../layout/leaves';
import { viewOf } from '../../layout/scalars';
import { formatCell, type Column } from './columns';
import { peerOfRow, placeOfRow, type Table } from './table';

const HEX_BYTES = 64;
const X87_VALUE_BYTES = 10;
/** Rows that lie this close together are fetched by one read. */
const MAX_READ_BYTES = 1 << 18;

export interface Row {
  readonly index: number;
  readonly place: string;
  readonly peer?: number | null;
  readonly cells: readonly string[];
  /** By column, the text in the earlier capture where the value differs from it; else null. */
  readonly earlier: readonly (string | null)[];
  /** One for each byte of the `HexMap`: -1 for a byte that was not captured. */
  readonly bytes: readonly number[];
}

/** The first bytes of a row as it lies in memory. `source` is the byte's offset in the table's row, or -1. */
export type HexMap = readonly {
  readonly source: number;
  readonly padding: boolean;
  /** A new field begins here. */
  readonly starts: boolean;
}[];

export interface PageOptions {
  readonly columns: readonly Column[];
  readonly format: NumberFormat;
  readonly hex?: HexMap;
  /** A table of the same layout to mark changes against. */
  readonly earlier?: Table;
}

export async function readPage(
  table: Table,
  indices: readonly number[],
  options: PageOptions,
): Promise<Row[]> {
  const { columns, format, hex = [] } = options;
  const [now, before] = await Promise.all([
    readRows(table, indices, columns),
    options.earlier && readRows(options.earlier, indices, columns),
  ]);
  return indices.map((index) => {
    const pieces = now.get(index) ?? [];
    const text = (source: readonly Piece[] | undefined, column: Column, how: NumberFormat): string => {
      const piece = source?.findLast(({ start }) => start <= column.offset);
      return piece ? formatCell(column, viewOf(piece.bytes), -piece.start, how) : '';
    };
    const earlier = columns.map((column) => {
      const old = text(before?.get(index), column, 'exact');
      const changed = (old !== '' || column.kind === 'text') && old !== text(pieces, column, 'exact');
      return changed && before?.get(index)?.[0]?.bytes.length
        ? text(before.get(index), column, format)
        : null;
    });
    return {
      index,
      place: placeOfRow(table, index),
      peer: peerOfRow(table, index),
      cells: columns.map((column) => text(pieces, column, format)),
      earlier,
      bytes: hex.map(({ source }) => pieces[0]?.bytes[source] ?? -1),
    };
  });
}

export function hexMapOf({ row, memoryRow }: Table): HexMap {
  // Fields that lie outside their own extent, as in a resized column, can only be shown packed.
  const inMemory = leafCount(row) <= HEX_BYTES && liesWithinExtent(memoryRow) ? memoryRow : row;
  const hasPadding = inMemory === row;
  const map = Array.from({ length: Math.min(inMemory.extent, HEX_BYTES) }, (_, byte) => ({
    source: hasPadding ? byte : -1,
    padding: true,
    starts: false,
  }));
  const sources = leavesOf(row);
  let visited = 0;
  for (const { path, offset, scalar } of leavesOf(inMemory)) {
    const source = sources.next().value?.offset ?? 0;
    const continuesBytes = scalar.size === 1 && /\[[1-9]\d*\]$/.test(path);
    for (let byte = 0; byte < scalar.size; byte++) {
      const place = offset - inMemory.lowerBound + byte;
      const padding = scalar.encoding === 'x87' && byte >= X87_VALUE_BYTES;
      const starts = byte === 0 && !continuesBytes;
      if (map[place]?.padding) map[place] = { source: source + byte, padding, starts };
    }
    if (++visited > 64 * HEX_BYTES) break;
  }
  return map;
}

function liesWithinExtent(layout: Table['row']): boolean {
  const { lowerBound, extent } = layout;
  return [...leavesOf(layout)].every(
    ({ offset, scalar }) => offset >= lowerBound && offset + scalar.size <= lowerBound + extent,
  );
}

/** Bytes of a row from `start` on. */
interface Piece {
  readonly start: number;
  readonly bytes: Uint8Array;
}

async function readRows(
  table: Table,
  indices: readonly number[],
  columns: readonly Column[],
): Promise<Map<number, Piece[]>> {
  const { extent } = table.row;
  const rows = new Map<number, Piece[]>();
  const spans = spansOf(extent, columns);
  const groups: number[][] = [];
  for (const index of indices.toSorted((a, b) => a - b)) {
    const group = groups.at(-1);
    if (group && (index + 1 - (group[0] ?? 0)) * extent <= MAX_READ_BYTES) group.push(index);
    else groups.push([index]);
  }
  await Promise.all(
    groups.map(async (group) => {
      const [first = 0, last = first] = [group[0], group.at(-1)];
      if (first === last) {
        const read = async ({ start, end }: Span): Promise<Piece> => ({
          start,
          bytes: await table.data.read(first * extent + start, end - start),
        });
        rows.set(first, await Promise.all(spans.map(read)));
        return;
      }
      const bytes = await table.data.read(first * extent, (last + 1 - first) * extent);
      for (const index of group) {
        const offset = (index - first) * extent;
        rows.set(index, [{ start: 0, bytes: bytes.subarray(offset, offset + extent) }]);
      }
    }),
  );
  return rows;
}

interface Span {
  start: number;
  end: number;
}

/** The byte ranges of a row that its cells show, so that a row with a huge array is not read whole. */
function spansOf(extent: number, columns: readonly Column[]): Span[] {
  const reach = 1 << 14;
  const spans: Span[] = [{ start: 0, end: Math.min(extent, reach) }];
  for (const { offset, layout } of columns.toSorted((a, b) => a.offset - b.offset)) {
    const end = Math.min(extent, offset + Math.min(layout.extent, reach));
    const last = spans.at(-1);
    if (last && offset <= last.end) last.end = Math.max(last.end, end);
    else spans.push({ start: offset, end });
  }
  return spans;
}
