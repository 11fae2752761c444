import type { Architecture } from '../../../core/architecture';
import type { Layout } from '../../../core/layout';
import type { JsonValue } from '../../../layout/values';

/**
 * A Python value as data. An `int` is a bigint and a `float` a number. Values may share parts and contain
 * themselves, so every walk over them needs a limit.
 */
export type PythonValue =
  | null
  | boolean
  | bigint
  | number
  | string
  | Container
  | Bytes
  | CutString
  | Global
  | Instance
  | Scalar
  | NdArray
  | NumpyRecord
  | typeof MISSING;

export interface Container {
  readonly kind: 'list' | 'tuple' | 'set' | 'frozenset' | 'dict';
  /** A dict's keys and values alternate. */
  readonly items: PythonValue[];
}

export interface Bytes {
  readonly kind: 'bytes' | 'bytearray';
  /** Shorter than `size` if the rest was not kept. */
  readonly data: Uint8Array;
  readonly size: number;
}

export interface CutString {
  readonly kind: 'cut string';
  readonly start: string;
}

/** A class or a function, by its qualified name. */
export interface Global {
  readonly kind: 'global';
  readonly name: string;
}

/** What Python would make by calling `maker`, and then fill. */
export interface Instance {
  readonly kind: 'instance';
  readonly maker: PythonValue;
  readonly args: PythonValue[];
  readonly keywords?: PythonValue;
  /** Of the Python that pickled it, which decides what NumPy's `longdouble` is. */
  readonly architecture?: Architecture;
  state?: PythonValue;
  /** What is appended to it, and the keys and values that are set in it. */
  items?: PythonValue[];
  entries?: PythonValue[];
}

/** A complex number, or a number of NumPy's. */
export interface Scalar {
  readonly kind: 'scalar';
  readonly type: string;
  readonly text: string;
  readonly json: JsonValue;
}

export interface NdArray {
  readonly kind: 'array';
  /** `numpy.ndarray`, or a subclass. */
  readonly type: string;
  readonly shape: readonly number[];
  /** `F` only for a whole array in Fortran order. */
  readonly order: 'C' | 'F';
  /** `offset` and `strides` are in bytes, or in items for an array of objects. */
  readonly offset: number;
  readonly strides: readonly number[];
  readonly memory:
    | { readonly dtype: Layout; readonly data: Uint8Array }
    | { readonly dtype: null; readonly data: readonly PythonValue[] };
}

/** An element of a structured dtype. */
export interface NumpyRecord {
  readonly kind: 'record';
  readonly dtype: Layout & { readonly kind: 'struct' };
  readonly data: Uint8Array;
  readonly offset: number;
}

/** Stands for whatever was not kept. */
export const MISSING = { kind: 'missing' } as const;

type Tagged = Exclude<PythonValue, null | boolean | bigint | number | string>;

export function is<Kind extends Tagged['kind']>(
  value: PythonValue | undefined,
  ...kinds: Kind[]
): value is Tagged & { readonly kind: Kind } {
  return typeof value === 'object' && value !== null && (kinds as string[]).includes(value.kind);
}

/** The items of a tuple; none for anything else. */
export function tupleItems(value: PythonValue | undefined): readonly PythonValue[] {
  return is(value, 'tuple') ? value.items : [];
}

/** `numpy.dtype`; empty if the instance is not made by a named class or function. */
export function makerOf({ maker }: Instance): string {
  return is(maker, 'global') ? maker.name : '';
}
