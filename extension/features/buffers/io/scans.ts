import { UserError } from '../../../core/user-error';
import { formatCount } from '../../../core/wording';
import type { Leaf } from '../../../layout/leaves';
import { getScalar, isFloating, toNumber, viewOf, type ScalarValue } from '../../../layout/scalars';
import { chunksOf } from '../buffer-data';
import { requireField } from '../columns';
import { parseFilter } from '../filter';
import { resolveShape, transposed, type GridChoice, type Tile } from '../grid';
import type { RowOrder } from '../shown';
import type { Extreme, FieldSummary, Histogram } from '../summary';
import type { Table } from '../table';
import { startPass, type ScanRequest } from './bulk';

const CHUNK_BYTES = 2 << 20;
const MAX_ROWS = 2 ** 32 - 1;
/** A sort or filter lists at most this many rows (half as many with a 16-byte key), using about 175 MiB. */
export const MAX_SELECTED_ROWS = 10 << 20;

export interface ScanOptions {
  readonly signal?: AbortSignal;
  readonly onProgress?: (fraction: number) => void;
}

export interface RowSelection {
  /** How many rows pass the filter. `rows` may hold fewer. */
  readonly matches: number;
  readonly rows: Uint32Array;
}

/** One summary for each path, all from one pass. */
export async function summarise(
  table: Table,
  paths: readonly string[],
  maxBuckets: number,
  work: ScanOptions = {},
): Promise<FieldSummary[]> {
  const bucketRows = Math.max(1, Math.ceil(table.rowCount / maxBuckets));
  const buckets = Math.ceil(table.rowCount / bucketRows);
  const fields = paths.map((path) => requireField(table.row, path));
  const requests = fields.map((field): ScanRequest => ({ kind: 'summary', field, bucketRows, buckets }));
  const results = await scan(table, requests, work);
  return Promise.all(
    fields.map(async (field, index) => {
      const result = results[index] ?? new Float64Array();
      const [finite = 0, nans = 0, infinities = 0, mean = NaN, minRow = NaN, maxRow = NaN] = result;
      const [low, high, notFinite] = [every(result, 6, 3), every(result, 7, 3), every(result, 8, 3)];
      const [min, max] = await Promise.all([
        extremeAt(table, field, minRow),
        extremeAt(table, field, maxRow),
      ]);
      return { finite, nans, infinities, mean, min, max, envelope: { bucketRows, low, high, notFinite } };
    }),
  );
}

export async function summariseField(
  table: Table,
  path: string,
  maxBuckets: number,
  work: ScanOptions = {},
): Promise<FieldSummary> {
  const [summary] = await summarise(table, [path], maxBuckets, work);
  if (!summary) throw new RangeError('A scan gave no result.');
  return summary;
}

/** A histogram of the finite values, whose range `summary` gives. Integers get bins of whole numbers. */
export async function histogramOf(
  table: Table,
  path: string,
  summary: FieldSummary,
  maxBins: number,
  work: ScanOptions = {},
): Promise<Histogram> {
  const field = requireField(table.row, path);
  const clamp = (value: ScalarValue = 0): number =>
    Math.max(-Number.MAX_VALUE, Math.min(Number.MAX_VALUE, toNumber(value)));
  const [least, greatest] = [clamp(summary.min?.value), clamp(summary.max?.value)];
  let [low, high, bins] = [least, greatest, maxBins];
  if (least === greatest) {
    [low, high, bins] = [least - 0.5, least + 0.5, 1];
  } else if (!isFloating(field.scalar)) {
    const step = Math.ceil((greatest - least + 1) / maxBins);
    bins = Math.ceil((greatest - least + 1) / step);
    [low, high] = [least - 0.5, least - 0.5 + bins * step];
  }
  const [counts = new Float64Array()] = await scan(
    table,
    [{ kind: 'histogram', field, low, high, bins }],
    work,
  );
  return { low, binWidth: high / bins - low / bins, counts };
}

export async function tileOf(
  table: Table,
  path: string,
  choice: GridChoice,
  maxCellsPerSide: number,
  work: ScanOptions = {},
): Promise<Tile> {
  const { margin, columnMajor } = choice;
  const shape = resolveShape(choice, Math.floor(table.data.size / table.row.extent));
  const stored = columnMajor ? { height: shape.width, width: shape.height } : shape;
  const [height, width] = [stored.height - 2 * margin, stored.width - 2 * margin];
  const cells = {
    cellsDown: Math.min(height, maxCellsPerSide),
    cellsAcross: Math.min(width, maxCellsPerSide),
  };
  const field = requireField(table.row, path);
  const [result = new Float64Array()] = await scan(
    table,
    [{ kind: 'grid', field, ...stored, margin, ...cells }],
    work,
  );
  const kept = Uint8Array.from(every(result, 1, 2), (count) => Math.sign(count));
  const tile = { height, width, ...cells, means: every(result, 0, 2), kept };
  return columnMajor ? transposed(tile) : tile;
}

export async function selectRows(
  table: Table,
  { filter, sort }: RowOrder,
  work: ScanOptions = {},
  maxRows = MAX_SELECTED_ROWS,
): Promise<RowSelection> {
  const field = sort ? requireField(table.row, sort.path) : undefined;
  const limit = Math.min(table.rowCount, field && field.scalar.size > 8 ? maxRows >> 1 : maxRows);
  const steps = parseFilter(filter, table.row);
  const request = { kind: 'selection', filter: steps, field, descending: sort?.descending, limit } as const;
  const rows = new Uint32Array(limit);
  const [[matches = 0, listed = 0] = []] = await scan(table, [request], work, rows);
  return { matches, rows: rows.subarray(0, listed) };
}

/** A field's exact values in order, some thousands at a time. */
export async function* columnValues(table: Table, path: string): AsyncGenerator<ScalarValue[]> {
  const { scalar, offset } = requireField(table.row, path);
  const { extent } = table.row;
  for await (const { count, bytes } of chunksOf(table.data, extent, table.rowCount, 4096 * extent)) {
    const view = viewOf(bytes);
    yield Array.from({ length: count }, (_, row) => getScalar(scalar, view, row * extent + offset));
  }
}

async function scan(
  table: Table,
  requests: readonly ScanRequest[],
  { signal, onProgress }: ScanOptions,
  rowNumbers = new Uint32Array(),
): Promise<Float64Array[]> {
  const { data, row, rowCount } = table;
  if (rowCount > MAX_ROWS) {
    throw new UserError(
      `There are more than ${formatCount(MAX_ROWS)} rows.`,
      'View the buffer as a larger type.',
    );
  }
  const pass = startPass(row.extent, requests);
  try {
    for await (const { first, bytes } of chunksOf(data, row.extent, rowCount, CHUNK_BYTES, {
      reuseMemory: true,
    })) {
      signal?.throwIfAborted();
      if (first > 0) onProgress?.(first / rowCount);
      await pass.accept(bytes);
    }
    signal?.throwIfAborted();
    return await pass.finish(rowNumbers);
  } finally {
    pass.discard();
  }
}

async function extremeAt(table: Table, { scalar, offset }: Leaf, row: number): Promise<Extreme | null> {
  if (Number.isNaN(row)) return null;
  const bytes = await table.data.read(row * table.row.extent + offset, scalar.size);
  return { value: getScalar(scalar, viewOf(bytes), 0), row };
}

function every(numbers: Float64Array, start: number, step: number): Float64Array {
  const picked = new Float64Array(Math.max(0, Math.ceil((numbers.length - start) / step)));
  return picked.map((_, index) => numbers[start + index * step] ?? NaN);
}
