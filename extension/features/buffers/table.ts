import { typeNameOf, type Layout } from '../../core/layout';
import type { NumpyArray } from '../../core/numpy-array';
import { leafCount } from '../../layout/leaves';
import { stridesOf } from '../../layout/numpy';
import { sliceOf, stridedSliceOf, type BufferData } from './buffer-data';
import { columnsOf, isText, take, type Column } from './columns';
import { pickedData } from './picked-data';
import type { Block, BufferView, Elements } from './view';

/** An element that is an array of more scalars than this gets a row for each member. */
const MAX_SCALARS_PER_ROW = 4;
const MAX_COLUMNS_PER_ARRAY = 32;
export const MAX_COLUMNS = 256;

/** A buffer as rows of one layout. */
export interface Table {
  readonly data: BufferData;
  /** Rows are one extent apart. */
  readonly row: Layout;
  /** The same fields as they lie in the program's memory. */
  readonly memoryRow: Layout;
  /** Where an element is an array that was unfolded into rows, its dimensions, outermost first. */
  readonly dimensions: readonly number[];
  /** Set if the rows are the elements of a NumPy array. */
  readonly array?: NumpyArray;
  /** Whole rows that were kept. */
  readonly rowCount: number;
  /** `rowCount`, plus a last row that was only partly kept. */
  readonly shownRows: number;
  readonly blocks: readonly Pick<Block, 'peer' | 'start'>[];
  /** Set if the rows were picked from another table: the number that each has there. */
  readonly rowNumbers?: Uint32Array;
}

/** A part of a buffer that is shown as one table: all of it, one peer's block, or a long array field. */
export interface Part {
  readonly id: string;
  readonly label: string;
  readonly table: Table;
  /** Its number, if it is a block. */
  readonly block?: number;
  /** For an array field: where a byte of its table lies in the whole buffer. */
  readonly offsetInBuffer?: (offset: number) => number;
}

export function tableOf({ data, element, memory, array }: Elements, blocks: Table['blocks'] = []): Table {
  const dimensions: number[] = [];
  let [row, memoryRow] = [element, memory];
  while (row.kind === 'array' && memoryRow.kind === 'array' && unfolds(row, dimensions.length > 0)) {
    dimensions.push(row.count);
    [row, memoryRow] = [row.element, memoryRow.element];
  }
  const rows = data.keptSize / row.extent;
  return {
    data,
    row,
    memoryRow,
    dimensions,
    array: dimensions.length === 0 ? array : undefined,
    blocks,
    rowCount: Math.floor(rows),
    shownRows: Math.ceil(rows),
  };
}

/** The parts of a buffer. There is always at least one. */
export function partsOf({ whole, blocks }: BufferView): Part[] {
  const parts = blocks.map((block, index) => ({
    id: `block ${index}`,
    label: `Block ${index}: ${peerName(block.peer)}${whole ? '' : `, ${typeNameOf(block.element)}`}`,
    table: tableOf(block),
    block: index,
  }));
  if (!whole) return parts;
  const table = tableOf(whole, blocks);
  const fields = shownColumns(table)
    .filter((column) => column.kind === 'list')
    .map(({ path, offset, layout }) => {
      const data = stridedSliceOf(table.data, offset, layout.extent, table.row.extent);
      return {
        id: `field ${path}`,
        label: `Field ${path}`,
        table: tableOf({ data, element: layout, memory: layout }),
        offsetInBuffer: (byte: number) =>
          Math.floor(byte / layout.extent) * table.row.extent + offset + (byte % layout.extent),
      };
    });
  return [{ id: 'all', label: 'Whole buffer', table }, ...fields, ...parts];
}

/** The columns to show. It returns `MAX_COLUMNS + 1` of them if there are too many. */
export function shownColumns(table: Table): Column[] {
  return take(columnsOf(table.row, MAX_COLUMNS_PER_ARRAY), MAX_COLUMNS + 1);
}

/** The rows from `first` up to `end`, numbered from 0. */
export function rowRange(table: Table, first: number, end: number): Table {
  const { extent } = table.row;
  const data = sliceOf(table.data, first * extent, (end - first) * extent);
  const rowCount = Math.floor(data.keptSize / extent);
  return { ...table, data, rowCount, shownRows: rowCount, dimensions: [], array: undefined, blocks: [] };
}

/** These rows, in this order. */
export function pickRows(table: Table, rowNumbers: Uint32Array): Table {
  const data = pickedData(table.data, table.row.extent, rowNumbers);
  const rowCount = rowNumbers.length;
  return { ...table, data, rowCount, shownRows: rowCount, dimensions: [], array: undefined, rowNumbers };
}

/** The peer whose block a row begins in; undefined if the table has no blocks. */
export function peerOfRow({ blocks, row }: Table, index: number): number | null | undefined {
  return blocks.findLast((block) => block.start <= index * row.extent)?.peer;
}

/** `[2][5]`: the element and the place in it. Empty where that would only repeat the row's number. */
export function placeOfRow({ dimensions, data, row, array }: Table, index: number): string {
  if (array && array.shape.length > 1) {
    const strides = stridesOf(array.shape, array.order);
    return `[${array.shape.map((length, axis) => Math.floor(index / (strides[axis] ?? 1)) % length).join(', ')}]`;
  }
  let [place, rest, rowsInElement] = ['', index, 1];
  for (const dimension of dimensions.toReversed()) {
    place = `[${rest % dimension}]${place}`;
    rest = Math.floor(rest / dimension);
    rowsInElement *= dimension;
  }
  const several = data.size > rowsInElement * row.extent;
  return dimensions.length + Number(several) < 2 ? '' : several ? `[${rest}]${place}` : place;
}

function peerName(peer: number | null): string {
  return peer === null ? 'no neighbour' : `rank ${peer}`;
}

/** Whether an array becomes one row per member. A grid's last dimension does, even if it is short. */
function unfolds(layout: Layout, inner: boolean): boolean {
  if (layout.kind !== 'array' || layout.runs || isText(layout)) return false;
  const { element, count, stride, extent } = layout;
  const wide = leafCount(layout) > MAX_SCALARS_PER_ROW || (inner && !layout.name);
  return wide && stride > 0 && stride === element.extent && extent === count * stride;
}
