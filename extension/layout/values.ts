import { elementOffset, typeNameOf, type Layout } from '../core/layout';
import { UserError } from '../core/user-error';
import { findLeaf, type Leaf } from './leaves';
import { getScalar, putScalar, viewOf, type ScalarValue } from './scalars';
import { WideFloat } from './wide-float';

/**
 * A decoded value. A struct is an object keyed by field name. Null is a scalar outside the available bytes.
 */
export type Value = ScalarValue | null | Value[] | { [field: string]: Value };

export type JsonValue = number | string | boolean | null | JsonValue[] | { [field: string]: JsonValue };

/** The element whose origin is at `offset`. */
export function decode(layout: Layout, view: DataView, offset = 0): Value {
  switch (layout.kind) {
    case 'scalar':
      return offset >= 0 && offset + layout.size <= view.byteLength ? getScalar(layout, view, offset) : null;
    case 'array':
      return Array.from({ length: layout.size === 0 ? 0 : layout.count }, (_, index) =>
        decode(layout.element, view, offset + elementOffset(layout, index)),
      );
    case 'struct':
      return Object.fromEntries(
        layout.fields.map((field) => [field.name, decode(field.layout, view, offset + field.offset)]),
      );
  }
}

/** Every whole element in `bytes`, one extent apart. */
export function decodeElements(layout: Layout, bytes: Uint8Array): Value[] {
  const view = viewOf(bytes);
  const length = layout.extent > 0 ? Math.floor(bytes.length / layout.extent) : 0;
  return Array.from({ length }, (_, index) => decode(layout, view, index * layout.extent));
}

export function getField(layout: Layout, bytes: Uint8Array, element: number, path: string): ScalarValue {
  const { scalar, offset } = locate(layout, bytes, element, path);
  return getScalar(scalar, viewOf(bytes), offset);
}

export function putField(
  layout: Layout,
  bytes: Uint8Array,
  element: number,
  path: string,
  value: ScalarValue,
): void {
  const { scalar, offset } = locate(layout, bytes, element, path);
  putScalar(scalar, viewOf(bytes), offset, value);
}

/** The command line's form: a number that JSON cannot hold exactly is a string. */
export function toJson(value: Value): JsonValue {
  if (typeof value === 'number') return Number.isFinite(value) ? value : String(value);
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (value === null || typeof value === 'boolean') return value;
  if (value instanceof WideFloat) return value.toString();
  if (Array.isArray(value)) return value.map(toJson);
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, toJson(field)]));
}

function locate(layout: Layout, bytes: Uint8Array, element: number, path: string): Leaf {
  const leaf = findLeaf(layout, path, element * layout.extent);
  if (!leaf) {
    throw new UserError(`${typeNameOf(layout)} has no scalar field "${path}".`, 'Name one of its fields.');
  }
  if (!Number.isInteger(element) || leaf.offset < 0 || leaf.offset + leaf.scalar.size > bytes.length) {
    throw new UserError(`Element ${element} lies outside the buffer.`, 'Choose an element that it holds.');
  }
  return leaf;
}
