import { elementOffset, type Layout } from '../../core/layout';
import { UserError } from '../../core/user-error';
import { formatElement, formatScalarAt, type NumberFormat } from '../../layout/format';
import { findLeaf, leafCount, memberPath, type Leaf } from '../../layout/leaves';

/** The column name for a row that is not a struct: `value`, or `value[2]` in an array. */
const ROW_NAME = 'value';
const MAX_TEXT_LENGTH = 4096;

export interface Column {
  /** `mass`, `position[2]`, `value`. */
  readonly path: string;
  readonly offset: number;
  readonly layout: Layout;
  /** `text` is an array of characters; `list` is an array too long to give each member a column. */
  readonly kind: 'scalar' | 'text' | 'list';
}

export function isText(layout: Layout): boolean {
  if (layout.kind !== 'array' || layout.runs || layout.stride !== 1) return false;
  const { element, count } = layout;
  return element.kind === 'scalar' && element.encoding === 'char' && count <= MAX_TEXT_LENGTH;
}

/** Yields a row's columns. An array of more than `maxArrayLength` scalars becomes one `list` column. */
export function* columnsOf(
  layout: Layout,
  maxArrayLength = Infinity,
  offset = 0,
  path = layout.kind === 'struct' ? '' : ROW_NAME,
): Generator<Column, void, undefined> {
  if (leafCount(layout) === 0) return;
  if (layout.kind === 'struct') {
    for (const field of layout.fields) {
      yield* columnsOf(field.layout, maxArrayLength, offset + field.offset, memberPath(path, field.name));
    }
  } else if (layout.kind === 'scalar' || isText(layout)) {
    yield { path, offset, layout, kind: layout.kind === 'scalar' ? 'scalar' : 'text' };
  } else if (leafCount(layout) > maxArrayLength) {
    yield { path, offset, layout, kind: 'list' };
  } else {
    for (let index = 0; index < layout.count; index++) {
      yield* columnsOf(
        layout.element,
        maxArrayLength,
        offset + elementOffset(layout, index),
        `${path}[${index}]`,
      );
    }
  }
}

export function take<Item>(items: Iterable<Item>, limit: number): Item[] {
  const taken: Item[] = [];
  for (const item of items) {
    if (taken.length === limit) break;
    taken.push(item);
  }
  return taken;
}

/** The scalar of a row that has this column path. */
export function findField(row: Layout, path: string): Leaf | undefined {
  return findLeaf(row, path, 0, row.kind === 'struct' ? '' : ROW_NAME);
}

export function requireField(row: Layout, path: string): Leaf {
  const field = findField(row, path);
  if (field) return field;
  const known = take(columnsOf(row), 9).map((column, index) => (index < 8 ? column.path : '…'));
  throw new UserError(`There is no numeric field "${path}".`, `The fields are ${known.join(', ')}.`);
}

/** A cell's text, which is empty if the row's bytes end before the column does. */
export function formatCell(column: Column, view: DataView, rowOffset: number, format: NumberFormat): string {
  const { layout, kind } = column;
  const offset = rowOffset + column.offset;
  if (layout.kind === 'scalar') {
    return offset + layout.size <= view.byteLength ? formatScalarAt(layout, view, offset, format) : '';
  }
  if (offset >= view.byteLength) return '';
  if (kind === 'list') return formatElement(layout, view, offset);
  const length = Math.min(layout.size, view.byteLength - offset);
  const bytes = new Uint8Array(view.buffer, view.byteOffset + offset, length);
  return new TextDecoder().decode(bytes.subarray(0, bytes.includes(0) ? bytes.indexOf(0) : length));
}
