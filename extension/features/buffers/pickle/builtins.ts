// Recognises the built-in types that some protocols pickle as calls.
import { memoized } from '../../../core/collections';
import { formatScalar } from '../../../layout/format';
import { toJson } from '../../../layout/values';
import { type Bytes, type Instance, is, makerOf, type PythonValue } from './values';

/** Undefined unless the instance is of such a type. */
export function builtinValueOf(instance: Instance): PythonValue | undefined {
  const [first, second] = instance.args;
  const type = /^builtins\.(\w+)$/.exec(makerOf(instance))?.[1];
  if (type === 'complex' && typeof first === 'number' && typeof second === 'number') {
    const text = complexText(pythonNumber(formatScalar(first)), pythonNumber(formatScalar(second)));
    return { kind: 'scalar', type, text, json: toJson({ real: first, imag: second }) };
  }
  if ((type === 'set' || type === 'frozenset') && is(first, 'list'))
    return { kind: type, items: first.items };
  if (type !== 'bytearray') return bytesOf(instance);
  const bytes = first === undefined ? NO_BYTES : bytesOf(first);
  return bytes && { ...bytes, kind: type };
}

const NO_BYTES: Bytes = { kind: 'bytes', data: new Uint8Array(), size: 0 };

/** Protocol 2 pickles bytes as a call that encodes a string. */
export function bytesOf(value: PythonValue | undefined): Bytes | undefined {
  if (is(value, 'bytes', 'bytearray')) return value;
  return is(value, 'instance') ? encoded(value) : undefined;
}

const encoded = memoized((instance: Instance): Bytes | undefined => {
  const [text, encoding] = instance.args;
  if (makerOf(instance) === 'builtins.bytes' && text === undefined) return NO_BYTES;
  if (makerOf(instance) !== '_codecs.encode' || typeof text !== 'string' || encoding !== 'latin1')
    return undefined;
  const data = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  return { kind: 'bytes', data, size: data.length };
});

/** Python's spelling of the numbers that are not digits. */
export function pythonNumber(text: string): string {
  return text
    .replace('NaN', 'nan')
    .replace('Infinity', 'inf')
    .replace('true', 'True')
    .replace('false', 'False');
}

export function complexText(real: string, imaginary: string): string {
  return `(${real}${imaginary.startsWith('-') ? '' : '+'}${imaginary}j)`;
}
