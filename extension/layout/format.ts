import { elementOffset, type Layout, type ScalarLayout } from '../core/layout';
import { enumName } from './enums';
import { getBits, getScalar, isFloating, toNumber, type ScalarValue } from './scalars';
import { exponentialOf, WideFloat } from './wide-float';

/** `exact` is the shortest text that reads back as the value; `short` has six significant digits. */
export const NUMBER_FORMATS = ['exact', 'short', 'fixed', 'scientific', 'hex'] as const;
export type NumberFormat = (typeof NUMBER_FORMATS)[number];

const SHORT_DIGITS = 6;
const SHOWN_MEMBERS = 8;

/** `scalar` lets a float be written as 0.1, not as the double that it widens to. */
export function formatScalar(
  value: ScalarValue,
  scalar?: ScalarLayout,
  format: Exclude<NumberFormat, 'hex'> = 'exact',
): string {
  if (typeof value === 'boolean') return String(value);
  if (scalar && !isFloating(scalar)) return formatInteger(value, scalar);
  if (typeof value === 'bigint') return String(value);
  if (value instanceof WideFloat) {
    const nearest = Math.abs(value.toNumber());
    if (format === 'exact') return value.toString();
    if (nearest < 1e-300 || nearest > 1e300) return exponentialOf(value, SHORT_DIGITS);
  }
  const number = toNumber(value);
  if (!Number.isFinite(number)) return String(number);
  if (format === 'fixed') return number.toFixed(SHORT_DIGITS);
  if (format === 'scientific') return number.toExponential(SHORT_DIGITS);
  if (Object.is(number, -0)) return '-0';
  if (format === 'short') return shortNumber(number);
  return String(scalar && scalar.size <= 4 ? shortestSingle(number) : number);
}

/** Six significant digits, as C's `%g` has. */
export function shortNumber(number: number): string {
  const near = Number(number.toPrecision(SHORT_DIGITS));
  const plain = near === 0 || (Math.abs(near) >= 1e-4 && Math.abs(near) < 10 ** SHORT_DIGITS);
  return plain ? String(near) : near.toExponential();
}

/** The scalar at `offset`. In `hex`, its bits. */
export function formatScalarAt(
  scalar: ScalarLayout,
  view: DataView,
  offset: number,
  format: NumberFormat = 'exact',
): string {
  if (format !== 'hex') return formatScalar(getScalar(scalar, view, offset), scalar, format);
  const width = scalar.bits?.width ?? 8 * (scalar.encoding === 'x87' ? 10 : scalar.size);
  const bits = BigInt.asUintN(width, getBits(scalar, view, offset) >> BigInt(scalar.bits?.offset ?? 0));
  return hex(bits, Math.ceil(width / 4));
}

/** One element on one line, such as `{value: 1.5, index: 1}`, with long lists cut short. */
export function formatElement(layout: Layout, view: DataView, offset = 0): string {
  if (layout.kind === 'scalar') {
    const present = offset >= 0 && offset + layout.size <= view.byteLength;
    return present ? formatScalarAt(layout, view, offset) : '?';
  }
  const list = (count: number, member: (index: number) => string): string =>
    Array.from({ length: Math.min(count, SHOWN_MEMBERS + 1) }, (_, index) =>
      index < SHOWN_MEMBERS ? member(index) : '…',
    ).join(', ');
  if (layout.kind === 'array') {
    return `[${list(layout.count, (index) => formatElement(layout.element, view, offset + elementOffset(layout, index)))}]`;
  }
  const member = (index: number): string => {
    const field = layout.fields[index];
    return field ? `${field.name}: ${formatElement(field.layout, view, offset + field.offset)}` : '';
  };
  return `{${list(layout.fields.length, member)}}`;
}

function formatInteger(value: number | bigint | WideFloat, scalar: ScalarLayout): string {
  if (value instanceof WideFloat) return value.toString();
  if (scalar.enumerators) return enumName(scalar, value) ?? String(value);
  const { encoding, size } = scalar;
  if (encoding === 'pointer' || encoding === 'byte') return hex(value, 2 * size);
  if (encoding !== 'char' && encoding !== 'wchar') return String(value);
  const code = Number(value);
  const character = code >= 0 && code <= 0x10ffff ? String.fromCodePoint(code) : '';
  return /^\P{C}$/u.test(character) ? `${code} '${character}'` : String(code);
}

function hex(value: number | bigint, digits: number): string {
  return `0x${value.toString(16).padStart(digits, '0')}`;
}

function shortestSingle(number: number): number {
  for (let digits = 6; digits <= 9; digits++) {
    const near = Number(number.toPrecision(digits));
    if (Math.fround(near) === number) return near;
  }
  return number;
}
