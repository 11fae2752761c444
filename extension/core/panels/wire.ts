// `postMessage` is JSON plus typed arrays: it turns NaN into null, throws on a bigint, and sends the whole
// backing store of a view. Every message passes through here, so that panels need not care.

// No C, Fortran or MPI name contains a NUL.
const NUMBER = '\0number';
const BIGINT = '\0bigint';
const LIST = '\0list';

/** The editor counts a message's typed arrays in one byte, and silently empties those beyond the count. */
const MAX_TYPED_ARRAYS = 240;
const TYPED_ARRAYS = {
  Uint8Array,
  Uint8ClampedArray,
  Uint16Array,
  Int16Array,
  Uint32Array,
  Int32Array,
  Float32Array,
  Float64Array,
};

type TypedArray = Uint8Array | Float64Array;

export function toWire(message: unknown): unknown {
  return encode(message, { typedArrays: 0 });
}

function encode(value: unknown, seen: { typedArrays: number }): unknown {
  if (typeof value === 'bigint') return { [BIGINT]: `${value}` };
  if (Object.is(value, -0)) return { [NUMBER]: '-0' };
  if (typeof value === 'number' && !Number.isFinite(value)) return { [NUMBER]: `${value}` };
  if (typeof value !== 'object' || value === null) return value;
  if (ArrayBuffer.isView(value)) {
    const array = value as TypedArray;
    if (++seen.typedArrays <= MAX_TYPED_ARRAYS) return withOwnStore(array);
    return { [LIST]: [array[Symbol.toStringTag], encode([...array], seen)] };
  }
  if (value instanceof Map || value instanceof Set) {
    throw new TypeError('A Map or Set cannot be sent to or from a panel; send an array.');
  }
  return mapMembers(value, (member) => encode(member, seen));
}

export function fromWire(value: unknown): unknown {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return value;
  if (NUMBER in value) return Number(value[NUMBER]);
  if (BIGINT in value) return BigInt(String(value[BIGINT]));
  if (LIST in value) {
    const [kind, numbers] = fromWire(value[LIST]) as [keyof typeof TYPED_ARRAYS, number[]];
    return new TYPED_ARRAYS[kind](numbers);
  }
  return mapMembers(value, fromWire);
}

function withOwnStore(view: TypedArray): TypedArray {
  // A Node Buffer's own `slice` does not copy, and its `toJSON` would replace the bytes by a list.
  if (view instanceof Uint8Array) return new Uint8Array(view);
  return view.byteLength === view.buffer.byteLength ? view : view.slice();
}

function mapMembers(value: object, convert: (member: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((member) => convert(member));
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, convert(member)]));
}
