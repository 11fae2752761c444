import {
  arrayOf,
  complexOf,
  isValidWidth,
  scalarOf,
  type Encoding,
  type ScalarLayout,
} from '../../core/layout';
import type { AlignedType } from './record-layout';

/** NumPy's other spellings on x86-64 Linux, by kind and size. */
const SPELLINGS: Readonly<Record<string, string>> = {
  b1: '? bool bool_',
  i1: 'b byte',
  u1: 'B ubyte',
  i2: 'h short',
  u2: 'H ushort',
  i4: 'i intc',
  u4: 'I uintc',
  i8: 'l q p int int_ long longlong intp',
  u8: 'L Q P uint ulong ulonglong uintp',
  f2: 'e half',
  f4: 'f single',
  f8: 'd float float_ double',
  f16: 'g longdouble',
  c8: 'F csingle',
  c16: 'D complex complex_ cdouble',
  c32: 'G clongdouble',
  S1: 'c',
};
const CODES = new Map(
  Object.entries(SPELLINGS).flatMap(([code, names]) => names.split(' ').map((name) => [name, code])),
);
const KINDS = new Map<string, { word: string; encoding: Encoding }>([
  ['b', { word: 'bool', encoding: 'bool' }],
  ['i', { word: 'int', encoding: 'signed' }],
  ['u', { word: 'uint', encoding: 'unsigned' }],
  ['f', { word: 'float', encoding: 'float' }],
  ['c', { word: 'complex', encoding: 'float' }],
]);
const TEXT_UNITS = new Map([
  ['S', scalarOf('char', 1, 'char')],
  ['a', scalarOf('char', 1, 'char')],
  ['U', scalarOf('wchar', 4, 'wchar_t')],
  ['V', scalarOf('byte', 1, 'byte')],
]);

/** `<f8`, `d`, `float64`, `S10`. Null for anything else. */
export function typeOfCode(text: string): AlignedType | null {
  const name = text.replace(/^[<>=|]/, '');
  const ordered = (scalar: ScalarLayout): ScalarLayout =>
    text.startsWith('>') && scalar.size > 1 ? { ...scalar, bigEndian: true } : scalar;
  const [, word, bits] = /^(u?int|float|complex)(\d+)$/.exec(name) ?? [];
  const isTime = /^([Mm]8|datetime64|timedelta64)(\[\w+\])?$/.test(name);
  const code = isTime ? 'i8' : word ? `${word.charAt(0)}${Number(bits) / 8}` : (CODES.get(name) ?? name);
  const [, letter = '', digits] = /^([a-zA-Z])([1-9]\d*)$/.exec(code) ?? [];
  const size = Number(digits);

  const unit = TEXT_UNITS.get(letter);
  if (unit) return { layout: arrayOf(ordered(unit), size), alignment: unit.size };
  const kind = KINDS.get(letter);
  const width = letter === 'c' ? size / 2 : size;
  const widest = { bool: 1, float: 16 }[kind?.encoding as string] ?? 8;
  if (!kind || !isValidWidth(kind.encoding, width) || width > widest || code === 'c4') return null;
  const title = isTime ? name : letter === 'b' ? 'bool' : `${kind.word}${8 * size}`;
  const scalar = ordered(scalarOf(width === 16 ? 'x87' : kind.encoding, width, letter === 'c' ? '' : title));
  return { layout: letter === 'c' ? complexOf(scalar, title) : scalar, alignment: width };
}
