import type { Layout } from '../core/layout';

const NAMED_FIELDS = 12;
const NAME_LENGTH = 40;
const TEXT_CODES: Partial<Record<string, string>> = { char: 'S', wchar: 'U', byte: 'V' };

/** `S`, `U` or `V` for the layout of such a dtype, which is an array of characters or bytes. */
export function textCodeOf(dtype: Layout): string | undefined {
  return dtype.kind === 'array' && dtype.element.kind === 'scalar'
    ? TEXT_CODES[dtype.element.encoding]
    : undefined;
}

/** `float64`, `U8`, `{x: float64, id: int32}`: for people, so a long list of fields is cut short. */
export function dtypeName(dtype: Layout, depth = 2): string {
  if (dtype.kind === 'scalar') return `${dtype.bigEndian ? 'big-endian ' : ''}${dtype.name}`;
  if (dtype.kind === 'array') {
    const code = textCodeOf(dtype);
    if (code) return `${code}${dtype.count}`;
    return dtypeName(dtype.element, depth).replace(/(\[\d+\])*$/, (inner) => `[${dtype.count}]${inner}`);
  }
  if (dtype.role === 'complex') return dtype.name;
  const fields = dtype.fields
    .slice(0, depth > 0 ? NAMED_FIELDS : 0)
    .map(({ name, layout }) => `${name.slice(0, NAME_LENGTH)}: ${dtypeName(layout, depth - 1)}`);
  return `{${[...fields, ...(fields.length < dtype.fields.length ? ['…'] : [])].join(', ')}}`;
}

/** `(2, 3)`, `(6,)`. */
export function formatShape(shape: readonly number[]): string {
  return `(${shape.join(', ')}${shape.length === 1 ? ',' : ''})`;
}

export function elementsIn(shape: readonly number[]): number {
  return shape.reduce((product, length) => product * length, 1);
}

/** From one index to the next along each axis, for elements of `size`. */
export function stridesOf(shape: readonly number[], order: 'C' | 'F', size = 1): number[] {
  return shape.map(
    (_, axis) => size * elementsIn(order === 'C' ? shape.slice(axis + 1) : shape.slice(0, axis)),
  );
}

/** `float64 array of shape (2, 3) in Fortran order`. */
export function describeArray(dtype: Layout | null, shape: readonly number[], order: 'C' | 'F'): string {
  const type = dtype ? dtypeName(dtype) : 'object';
  return `${type} array of shape ${formatShape(shape)}${order === 'F' ? ' in Fortran order' : ''}`;
}
