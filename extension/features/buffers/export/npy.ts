import { memoized } from '../../../core/collections';
import { HOST_ARCHITECTURE } from '../../../core/host-architecture';
import {
  elementOffset,
  typeNameOf,
  type Encoding,
  type Layout,
  type ScalarLayout,
} from '../../../core/layout';
import { UserError } from '../../../core/user-error';
import { getScalar, isSigned, putScalar, viewOf } from '../../../layout/scalars';
import { chunksOf } from '../buffer-data';
import { isText } from '../columns';
import type { Table } from '../table';

const CHUNK_BYTES = 1 << 16;
const HEADER_ALIGNMENT = 64;
const MAGIC = [0x93, ...new TextEncoder().encode('NUMPY')];
const LONG_DOUBLE_BYTES = 16;
/** To NumPy, `f16` is the `long double` of whatever machine reads the file. Arm's holds every x87 number. */
const LONG_DOUBLE = HOST_ARCHITECTURE === 'x86_64' ? 'x87' : 'float';

/** The table's whole rows as a NumPy array. Its dtype has no padding, and no fields that overlap. */
export async function* npyOf(table: Table): AsyncGenerator<Uint8Array> {
  const { row, rowCount, dimensions } = table;
  const { descr, shape } = dtypeOf(row);
  const rowsInElement = dimensions.reduce((product, side) => product * side, 1);
  const outer = rowCount % rowsInElement === 0 ? [rowCount / rowsInElement, ...dimensions] : [rowCount];
  yield headerOf(`{'descr': ${descr}, 'fortran_order': False, 'shape': ${tuple([...outer, ...shape])}}`);

  const size = writtenSize(row);
  const asItIs = isWrittenAsItIs(row) && size === row.extent;
  for await (const { count, bytes } of chunksOf(table.data, row.extent, rowCount, CHUNK_BYTES)) {
    if (asItIs) {
      yield bytes;
      continue;
    }
    const written = new Uint8Array(count * size);
    for (let index = 0; index < count; index++) copy(row, bytes, index * row.extent, written, index * size);
    yield written;
  }
}

function dtypeOf(layout: Layout): { descr: string; shape: number[] } {
  if (layout.kind === 'scalar') return { descr: `'${codeOf(layout)}'`, shape: [] };
  if (layout.kind === 'array') {
    if (isText(layout) && layout.count > 0) return { descr: `'|S${layout.count}'`, shape: [] };
    const { descr, shape } = dtypeOf(layout.element);
    return { descr, shape: [layout.count, ...shape] };
  }
  const part = layout.fields[0]?.layout;
  if (layout.role === 'complex' && part?.kind === 'scalar' && /^.f(4|8|16)$/.test(codeOf(part))) {
    return { descr: `'${codeOf(part).charAt(0)}c${2 * writtenSize(part)}'`, shape: [] };
  }
  const fields = layout.fields.map(({ name, layout: member }) => {
    const { descr, shape } = dtypeOf(member);
    return `(${pythonString(name)}, ${descr}${shape.length > 0 ? `, ${tuple(shape)}` : ''})`;
  });
  return { descr: `[${fields.join(', ')}]`, shape: [] };
}

function codeOf(scalar: ScalarLayout): string {
  const { encoding, size } = scalar;
  const order = scalar.bigEndian ? '>' : '<';
  if (encoding === 'bool') return '|b1';
  if (encoding === 'x87') return `${order}f${LONG_DOUBLE_BYTES}`;
  if (size > 8 && encoding !== LONG_DOUBLE) {
    throw new UserError(
      `NumPy has no type for the 128 bits of ${typeNameOf(scalar)} on this machine.`,
      'Export it as CSV or JSON.',
    );
  }
  return `${order}${encoding === 'float' ? 'f' : isSigned(scalar) ? 'i' : 'u'}${size}`;
}

function writtenEncoding({ encoding }: ScalarLayout): Encoding {
  return encoding === 'x87' ? LONG_DOUBLE : encoding;
}

const writtenSize: (layout: Layout) => number = memoized((layout: Layout) => {
  if (layout.kind === 'array') return layout.count * writtenSize(layout.element);
  if (layout.kind === 'struct')
    return layout.fields.reduce((sum, field) => sum + writtenSize(field.layout), 0);
  if (layout.encoding === 'bool') return 1;
  return layout.encoding === 'x87' ? LONG_DOUBLE_BYTES : layout.size;
});

const isWrittenAsItIs: (layout: Layout) => boolean = memoized((layout: Layout) => {
  if (layout.kind === 'scalar')
    return !layout.bits && writtenSize(layout) === layout.size && writtenEncoding(layout) === layout.encoding;
  if (layout.kind === 'array') {
    return !layout.runs && layout.stride === writtenSize(layout.element) && isWrittenAsItIs(layout.element);
  }
  let end = 0;
  return layout.fields.every((field) => {
    const follows = field.offset === end;
    end += writtenSize(field.layout);
    return follows && isWrittenAsItIs(field.layout);
  });
});

function copy(layout: Layout, source: Uint8Array, from: number, target: Uint8Array, to: number): void {
  if (isWrittenAsItIs(layout)) {
    target.set(source.subarray(from, from + writtenSize(layout)), to);
  } else if (layout.kind === 'scalar') {
    const written = {
      ...layout,
      encoding: writtenEncoding(layout),
      size: writtenSize(layout),
      bits: undefined,
    };
    putScalar(written, viewOf(target), to, getScalar(layout, viewOf(source), from));
  } else if (layout.kind === 'array') {
    const step = writtenSize(layout.element);
    for (let index = 0; index < layout.count; index++) {
      copy(layout.element, source, from + elementOffset(layout, index), target, to + index * step);
    }
  } else {
    let next = to;
    for (const field of layout.fields) {
      copy(field.layout, source, from + field.offset, target, next);
      next += writtenSize(field.layout);
    }
  }
}

/** Version 1 of the format, which every reader knows, unless the header is too long for it. */
function headerOf(dictionary: string): Uint8Array {
  const version = dictionary.length < 2 ** 16 - HEADER_ALIGNMENT ? 1 : 2;
  const start = MAGIC.length + 2 + 2 * version;
  const end = Math.ceil((start + dictionary.length + 1) / HEADER_ALIGNMENT) * HEADER_ALIGNMENT;
  const header = new Uint8Array(end);
  header.set([...MAGIC, version, 0]);
  viewOf(header).setUint32(MAGIC.length + 2, end - start, true);
  header.set(new TextEncoder().encode(`${dictionary.padEnd(end - start - 1)}\n`), start);
  return header;
}

function tuple(sides: readonly number[]): string {
  return `(${sides.map((side) => `${side},`).join(' ')})`;
}

/** A Python string literal in pure ASCII. */
function pythonString(text: string): string {
  const escape = (character: string): string =>
    `\\U${(character.codePointAt(0) ?? 0).toString(16).padStart(8, '0')}`;
  return `'${text.replace(/[^\w .[\]-]/gu, escape)}'`;
}
