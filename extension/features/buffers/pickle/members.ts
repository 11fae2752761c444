import { memoized } from '../../../core/collections';
import { builtinValueOf } from './builtins';
import { elementOf, indexInto, numpyClassOf, numpyValueOf } from './numpy';
import { type Instance, is, makerOf, type PythonValue, tupleItems } from './values';

/** An item by its index, a dict's value by its key, or an attribute by its name. */
export type Member = { readonly value: PythonValue } & (
  { readonly index: number } | { readonly key: PythonValue } | { readonly attribute: string }
);

/** Members are made on demand, since an array has millions. */
export interface Members {
  readonly length: number;
  at(index: number): Member;
}

const NONE = listed([]);

/** An instance as the built-in or NumPy value that it stands for, if any. Every other function here needs this first. */
export function recognise(value: PythonValue): PythonValue {
  return is(value, 'instance') ? recogniseInstance(value) : value;
}

const recogniseInstance = memoized(
  (instance: Instance): PythonValue => builtinValueOf(instance) ?? numpyValueOf(instance) ?? instance,
);

/** `dict`, `numpy.ndarray`, `mesh.Cell`. */
export function classOf(value: PythonValue): string {
  if (value === null) return 'None';
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'bigint') return 'int';
  if (typeof value === 'number') return 'float';
  if (typeof value === 'string' || value.kind === 'cut string') return 'str';
  if (value.kind === 'scalar' || value.kind === 'array') return value.type;
  if (value.kind === 'global') return 'class or function';
  if (value.kind === 'missing') return 'object';
  if (value.kind !== 'instance') return value.kind;
  return numpyClassOf(value) ?? (makerOf(value).replace(/^(builtins|__main__)\./, '') || 'object');
}

export function membersOf(value: PythonValue): Members {
  if (is(value, 'list', 'tuple', 'set', 'frozenset')) return listed(value.items);
  if (is(value, 'dict')) return keyed(value.items);
  if (is(value, 'instance')) return membersOfInstance(value);
  if (is(value, 'array')) {
    return { length: value.shape[0] ?? 1, at: (index) => ({ index, value: indexInto(value, index) }) };
  }
  if (!is(value, 'record')) return NONE;
  const { dtype, data, offset } = value;
  return {
    length: dtype.fields.length,
    at(index) {
      const field = dtype.fields[index];
      return {
        attribute: field?.name ?? '',
        value: field ? elementOf(field.layout, data, offset + field.offset) : null,
      };
    },
  };
}

export function listed(items: readonly PythonValue[]): Members {
  return { length: items.length, at: (index) => ({ index, value: items[index] ?? null }) };
}

export function keyed(items: readonly PythonValue[]): Members {
  const at = (index: number): Member => ({
    key: items[2 * index] ?? null,
    value: items[2 * index + 1] ?? null,
  });
  return { length: items.length / 2, at };
}

function membersOfInstance({ maker, args, keywords, state, items = [], entries = [] }: Instance): Members {
  // A class with __slots__ has two dicts for a state, of which the first may be None.
  const [first, slots, extra] = tupleItems(state);
  const hasSlots = is(slots, 'dict') && (first === null || is(first, 'dict')) && extra === undefined;
  return joined([
    is(maker, 'global') ? NONE : single('maker', maker),
    listed(args),
    attributes('keywords', keywords),
    listed(items),
    keyed(entries),
    ...(hasSlots ? [first ?? undefined, slots] : [state]).map((part) => attributes('state', part)),
  ]);
}

function single(attribute: string, value: PythonValue): Members {
  return { length: 1, at: () => ({ attribute, value }) };
}

/** A dict's entries as attributes, or else the value itself under `name`. */
function attributes(name: string, value: PythonValue | undefined): Members {
  if (!is(value, 'dict')) return value === undefined ? NONE : single(name, value);
  const entries = keyed(value.items);
  return {
    length: entries.length,
    at(index) {
      const member = entries.at(index);
      return 'key' in member && typeof member.key === 'string'
        ? { attribute: member.key, value: member.value }
        : member;
    },
  };
}

function joined(parts: readonly Members[]): Members {
  return {
    length: parts.reduce((sum, { length }) => sum + length, 0),
    at(index) {
      let rest = index;
      for (const part of parts) {
        if (rest < part.length) return part.at(rest);
        rest -= part.length;
      }
      throw new RangeError(`There is no member ${index}.`);
    },
  };
}
