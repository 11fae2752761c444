import { arrayOf, type Layout } from '../../core/layout';
import type { BufferVariable } from '../../core/program-types';

/** More than any buffer has, and small enough for exact arithmetic. */
const UNBOUNDED_BYTES = 2 ** 48;

export type TypedVariable = BufferVariable & { readonly type: Layout };

export function isTyped(variable: BufferVariable): variable is TypedVariable {
  return variable.type !== null && variable.type.extent > 0;
}

/** A variable's memory as one type. A pointer's target is treated as an unbounded array. */
export function memoryOf({ type, storage }: TypedVariable): Layout {
  return storage === 'pointer' ? unboundedArrayOf(type) : type;
}

export function unboundedArrayOf(element: Layout): Layout {
  return arrayOf(element, Math.ceil(UNBOUNDED_BYTES / element.extent));
}
