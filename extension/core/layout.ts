/**
 * Typed fields at byte offsets. One model serves MPI datatypes, types from debug information and OpenCL
 * kernel types. Layouts never change, may share parts, and survive `JSON.stringify`.
 */
export type Layout = ScalarLayout | ArrayLayout | StructLayout;

interface LayoutBounds {
  /** The type's own name, such as `double`, `MPI_INT` or `particle`; empty if it has none. */
  readonly name: string;
  /** Bytes of data, without holes. */
  readonly size: number;
  readonly lowerBound: number;
  /** From one element of a buffer to the next: C's `sizeof`. */
  readonly extent: number;
}

/** The widths, in bytes, that each encoding comes in. */
export const SCALAR_WIDTHS = {
  signed: [1, 2, 4, 8, 16],
  unsigned: [1, 2, 4, 8, 16],
  /** IEEE 754: half, float, double and binary128. */
  float: [2, 4, 8, 16],
  /** `long double` on x86: ten bytes of value, then padding. */
  x87: [10, 12, 16],
  /** C's `bool` and Fortran's `logical`: anything but zero is true. */
  bool: [1, 2, 4, 8, 16],
  /** A byte of text. Its value is signed, as C's `char` is on x86, unless it is marked `unsigned`. */
  char: [1],
  wchar: [2, 4],
  /** Data of no stated type. */
  byte: [1],
  pointer: [4, 8],
} as const satisfies Record<string, readonly number[]>;
export type Encoding = keyof typeof SCALAR_WIDTHS;

export interface ScalarLayout extends LayoutBounds {
  readonly kind: 'scalar';
  readonly encoding: Encoding;
  readonly bigEndian?: boolean;
  /** For a `char` that has no sign, as on Arm. */
  readonly unsigned?: true;
  /** For a bit field: its place in the `size` bytes, counted from the least significant bit. */
  readonly bits?: { readonly offset: number; readonly width: number };
  /** For an enum: its named values, in the order of the declaration. */
  readonly enumerators?: readonly Enumerator[];
}

export interface Enumerator {
  readonly name: string;
  /** In decimal. Only as many low bits count as the scalar has. */
  readonly value: string;
}

export interface ArrayLayout extends LayoutBounds {
  readonly kind: 'array';
  readonly element: Layout;
  readonly count: number;
  /** May be negative or zero. */
  readonly stride: number;
  /** Where the elements lie when they are not one run from offset 0. `elementOffset` covers both cases. */
  readonly runs?: readonly Run[];
}

/** `count` elements of an array, from number `first` on, `stride` apart from `offset`. */
export interface Run {
  readonly first: number;
  readonly count: number;
  readonly offset: number;
}

/** A `pair` has the fields `value` and `index`; a `complex` has `real` and `imag`. */
export type StructRole = 'struct' | 'union' | 'pair' | 'complex';

export interface StructLayout extends LayoutBounds {
  readonly kind: 'struct';
  readonly role: StructRole;
  /** In the order of the declaration or the type map, which need not be that of the offsets. */
  readonly fields: readonly Field[];
}

export interface Field {
  /** Unique within its struct, and not empty. */
  readonly name: string;
  readonly offset: number;
  readonly layout: Layout;
}

export function isValidWidth(encoding: Encoding, size: number): boolean {
  return (SCALAR_WIDTHS[encoding] as readonly number[]).includes(size);
}

/** Throws a `RangeError` for a width that the encoding does not have. */
export function scalarOf(encoding: Encoding, size: number, name = ''): ScalarLayout {
  if (!isValidWidth(encoding, size)) {
    throw new RangeError(`${name || encoding} cannot be ${size} bytes wide.`);
  }
  return { kind: 'scalar', name, encoding, size, lowerBound: 0, extent: size };
}

export function arrayOf(element: Layout, count: number, stride = element.extent, name = ''): ArrayLayout {
  const reach = Math.max(0, count - 1) * stride;
  return {
    kind: 'array',
    name,
    element,
    count,
    stride,
    size: count * element.size,
    lowerBound: element.lowerBound + Math.min(0, reach),
    extent: count === 0 ? 0 : Math.abs(reach) + element.extent,
  };
}

/** Without an `extent`, the struct ends with its last byte of data. */
export function structOf(
  name: string,
  fields: readonly Field[],
  extent = fields.reduce((end, field) => Math.max(end, field.offset + field.layout.extent), 0),
  role: StructRole = 'struct',
): StructLayout {
  const sizes = fields.map((field) => field.layout.size);
  const size = sizes.reduce((total, each) => (role === 'union' ? Math.max(total, each) : total + each), 0);
  return { kind: 'struct', name, role, fields, size, lowerBound: 0, extent };
}

export function complexOf(part: ScalarLayout, name = ''): StructLayout {
  const fields = [
    { name: 'real', offset: 0, layout: part },
    { name: 'imag', offset: part.extent, layout: part },
  ];
  return structOf(name, fields, 2 * part.extent, 'complex');
}

export function elementOffset(array: ArrayLayout, index: number): number {
  if (!array.runs) return index * array.stride;
  let [low, high] = [0, array.runs.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((array.runs[middle]?.first ?? 0) <= index) low = middle;
    else high = middle - 1;
  }
  const { first = 0, offset = 0 } = array.runs[low] ?? {};
  return offset + (index - first) * array.stride;
}

/** `particle`, `double[3]`, `{int, double}`: for people, so a long list of fields is cut short. */
export function typeNameOf(layout: Layout, depth = 2): string {
  if (layout.name) return layout.name;
  if (layout.kind === 'scalar') return `${layout.encoding}${8 * layout.size}`;
  if (layout.kind === 'struct') {
    const shown = layout.fields.slice(0, depth > 0 ? 4 : 0);
    const names = shown.map((field) => typeNameOf(field.layout, depth - 1));
    return `{${[...names, ...(shown.length < layout.fields.length ? ['…'] : [])].join(', ')}}`;
  }
  let dimensions = `[${layout.count}]`;
  let element = layout.element;
  for (; element.kind === 'array' && !element.name; element = element.element) {
    dimensions += `[${element.count}]`;
  }
  return typeNameOf(element, depth) + dimensions;
}
