// Recognises the calls by which NumPy 1 and 2 pickle dtypes, arrays and scalars.
import { arrayOf, type Field, type Layout, structOf } from '../../../core/layout';
import { UserError } from '../../../core/user-error';
import { typeOfCode } from '../../../layout/declarations/dtype-codes';
import { MAX_NESTING, withinLimits } from '../../../layout/declarations/limits';
import { forArchitecture } from '../../../layout/for-architecture';
import { formatScalarAt } from '../../../layout/format';
import { dtypeName, elementsIn, stridesOf, textCodeOf } from '../../../layout/numpy';
import { viewOf } from '../../../layout/scalars';
import { decode, toJson } from '../../../layout/values';
import { bytesOf, complexText, pythonNumber } from './builtins';
import { type Instance, is, makerOf, MISSING, type NdArray, type PythonValue, tupleItems } from './values';

const MAX_DIMENSIONS = 64;
const NDARRAY = 'numpy.ndarray';
/** Set in a dtype's flags if its arrays are pickled as lists of objects. */
const LIST_PICKLE = 2n;

/** Undefined unless the instance is an array or a scalar that can be read. */
export function numpyValueOf(instance: Instance): PythonValue | undefined {
  const { args, state } = instance;
  switch (numpyFunctionOf(instance)) {
    case 'multiarray.scalar': {
      const [dtype, bytes] = [dtypeOf(args[0]), bytesOf(args[1])];
      return dtype && bytes?.data.length === dtype.extent ? elementOf(dtype, bytes.data, 0) : undefined;
    }
    case 'multiarray._reconstruct': {
      const [, shape, dtype, isFortran, data] = tupleItems(state);
      return arrayFrom(
        is(args[0], 'global') ? args[0].name : NDARRAY,
        shape,
        dtype,
        isFortran === true,
        data,
      );
    }
    case 'numeric._frombuffer': {
      const [data, dtype, shape, order, axes] = args;
      const array = order === undefined ? undefined : arrayFrom(NDARRAY, shape, dtype, order === 'F', data);
      return array && order === 'K' ? transposed(array, axes) : array;
    }
    default:
      return undefined;
  }
}

/** For an array that cannot be read: the class that its maker would return. */
export function numpyClassOf(instance: Instance): string | undefined {
  return /\._(reconstruct|frombuffer)$/.test(numpyFunctionOf(instance)) ? NDARRAY : undefined;
}

/** `array[index]`. */
export function indexInto(array: NdArray, index: number): PythonValue {
  const [stride = 0, ...strides] = array.strides;
  const offset = array.offset + index * stride;
  const { dtype, data } = array.memory;
  if (strides.length === 0 && dtype) return elementOf(dtype, data, offset);
  if (strides.length === 0) return offset < data.length ? (data[offset] ?? null) : MISSING;
  const shape = array.shape.slice(1);
  const isLost = offset >= data.length && elementsIn(shape) > 0 && dtype?.extent !== 0;
  return isLost ? MISSING : { ...array, shape, strides, offset, order: 'C' };
}

export function elementOf(dtype: Layout, data: Uint8Array, offset: number): PythonValue {
  if (offset + dtype.extent > data.length) return MISSING;
  const view = viewOf(data);
  if (dtype.kind === 'array')
    return textCodeOf(dtype) ? textOf(dtype, data, offset) : subarrayOf(dtype, data, offset);
  if (dtype.kind === 'struct' && dtype.role !== 'complex') return { kind: 'record', dtype, data, offset };
  const parts = dtype.kind === 'scalar' ? [{ layout: dtype, offset: 0 }] : dtype.fields;
  const [text = '', imaginary] = parts.map((part) =>
    part.layout.kind === 'scalar'
      ? pythonNumber(formatScalarAt(part.layout, view, offset + part.offset))
      : '',
  );
  return {
    kind: 'scalar',
    type: dtypeName(dtype),
    text: imaginary === undefined ? text : complexText(text, imaginary),
    json: toJson(decode(dtype, view, offset)),
  };
}

function numpyFunctionOf(instance: Instance): string {
  return /^numpy\._?core\.(.*)/.exec(makerOf(instance))?.[1] ?? '';
}

function arrayFrom(
  type: string,
  pickledShape: PythonValue | undefined,
  pickledDtype: PythonValue | undefined,
  isFortran: boolean,
  data: PythonValue | undefined,
): NdArray | undefined {
  const shape = lengthsOf(pickledShape);
  if (!shape) return undefined;
  const array = { kind: 'array', type, shape, order: isFortran ? 'F' : 'C', offset: 0 } as const;
  if (holdsObjects(pickledDtype) && is(data, 'list')) {
    // The list is in C order, whatever the array's is.
    return { ...array, strides: stridesOf(shape, 'C'), memory: { dtype: null, data: data.items } };
  }
  const [dtype, bytes] = [dtypeOf(pickledDtype), bytesOf(data)];
  if (!dtype || (data !== MISSING && bytes?.size !== elementsIn(shape) * dtype.extent)) return undefined;
  const memory = { dtype, data: bytes?.data ?? new Uint8Array() };
  return { ...array, strides: stridesOf(shape, array.order, dtype.extent), memory };
}

function transposed(array: NdArray, pickledAxes: PythonValue | undefined): NdArray | undefined {
  const axes = lengthsOf(pickledAxes);
  if (axes?.length !== array.shape.length || !array.shape.every((_, axis) => axes.includes(axis)))
    return undefined;
  const permuted = (values: readonly number[]): number[] => axes.map((axis) => values[axis] ?? 0);
  return { ...array, shape: permuted(array.shape), strides: permuted(array.strides) };
}

function lengthsOf(value: PythonValue | undefined): number[] | undefined {
  if (!is(value, 'tuple') || value.items.length > MAX_DIMENSIONS) return undefined;
  const lengths = value.items.map(sizeOf);
  return lengths.every((length) => length >= 0) && Number.isSafeInteger(elementsIn(lengths.filter(Boolean)))
    ? lengths
    : undefined;
}

/** NaN unless it is a size. */
function sizeOf(value: PythonValue | undefined): number {
  return typeof value === 'bigint' && value >= 0n && value < 2n ** 53n ? Number(value) : NaN;
}

function holdsObjects(dtype: PythonValue | undefined): boolean {
  if (!is(dtype, 'instance')) return false;
  const flags = tupleItems(dtype.state)[7];
  return (
    makerOf(dtype).endsWith('_convert_to_stringdtype_kwargs') ||
    (typeof flags === 'bigint' && (flags & LIST_PICKLE) !== 0n)
  );
}

const dtypes = new WeakMap<Instance, Layout | null>();

function dtypeOf(value: PythonValue | undefined, depth = 0): Layout | null {
  if (!is(value, 'instance') || makerOf(value) !== 'numpy.dtype' || depth > MAX_NESTING) return null;
  if (!dtypes.has(value)) {
    // Set first, for a dtype that contains itself.
    dtypes.set(value, null);
    try {
      const dtype = readDtype(value, depth);
      dtypes.set(value, dtype && forArchitecture(withinLimits(dtype, 1), value.architecture));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
    }
  }
  return dtypes.get(value) ?? null;
}

function readDtype({ args: [code], state }: Instance, depth: number): Layout | null {
  const [, byteOrder, subarray, names, fields, itemSize, , , metadata] = tupleItems(state);
  if (is(subarray, 'tuple')) {
    const [base, lengths] = [dtypeOf(subarray.items[0], depth + 1), lengthsOf(subarray.items[1])];
    return base && lengths
      ? lengths.reduceRight<Layout>((inner, length) => arrayOf(inner, length), base)
      : null;
  }
  if (is(names, 'tuple') && is(fields, 'dict'))
    return readStruct(names.items, fields.items, sizeOf(itemSize), depth);
  if (typeof code !== 'string' || typeof byteOrder !== 'string') return null;
  const [unit, step] = tupleItems(tupleItems(metadata)[1]);
  const unitName = String.fromCharCode(...(bytesOf(unit)?.data.subarray(0, 8) ?? []));
  const time = code === 'M8' ? 'datetime64' : 'timedelta64';
  const name = /^[Mm]8$/.test(code) ? `${time}[${step === 1n ? '' : sizeOf(step)}${unitName}]` : code;
  return typeOfCode(byteOrder + name)?.layout ?? null;
}

function readStruct(
  names: readonly PythonValue[],
  entries: readonly PythonValue[],
  size: number,
  depth: number,
): Layout | null {
  const byName = new Map<PythonValue | undefined, PythonValue | undefined>();
  for (let index = 0; index < entries.length; index += 2) byName.set(entries[index], entries[index + 1]);
  const fields: Field[] = [];
  for (const name of names) {
    const [dtype, pickledOffset] = tupleItems(byName.get(name));
    const [layout, offset] = [dtypeOf(dtype, depth + 1), sizeOf(pickledOffset)];
    if (typeof name !== 'string' || !layout || !(offset + layout.extent <= size)) return null;
    fields.push({ name, offset, layout });
  }
  return size >= 0 ? structOf('', fields, size) : null;
}

function subarrayOf(dtype: Layout, data: Uint8Array, offset: number): NdArray {
  const shape: number[] = [];
  let element = dtype;
  for (; element.kind === 'array' && !textCodeOf(element); element = element.element)
    shape.push(element.count);
  const strides = stridesOf(shape, 'C', element.extent);
  return {
    kind: 'array',
    type: NDARRAY,
    shape,
    order: 'C',
    offset,
    strides,
    memory: { dtype: element, data },
  };
}

function textOf(dtype: Layout & { kind: 'array' }, memory: Uint8Array, offset: number): PythonValue {
  const code = textCodeOf(dtype);
  const data = memory.subarray(offset, offset + dtype.extent);
  const length = code === 'V' ? data.length : data.findLastIndex((byte) => byte !== 0) + 1;
  if (code !== 'U') return { kind: 'bytes', data: data.subarray(0, length), size: length };
  const [view, little] = [viewOf(data), !(dtype.element.kind === 'scalar' && dtype.element.bigEndian)];
  return Array.from({ length: Math.ceil(length / 4) }, (_, index) => {
    const point = view.getUint32(4 * index, little);
    return point <= 0x10ffff ? String.fromCodePoint(point) : '\ufffd';
  }).join('');
}
