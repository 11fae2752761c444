import { typeNameOf, type ScalarLayout } from '../core/layout';
import { UserError } from '../core/user-error';
import { enumValue } from './enums';
import { isFloating, type ScalarValue } from './scalars';
import { BINARY128, WideFloat } from './wide-float';

const WORDS = new Map<string, ScalarValue>([
  ...[true, false].flatMap((value) => [[`${value}`, value] as const, [`.${value}.`, value] as const]),
  ['nan', NaN],
  ...['inf', 'infinity'].flatMap((word) => [[word, Infinity] as const, [`-${word}`, -Infinity] as const]),
]);
/** Fortran writes a double's exponent with a d. */
const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:[ed]([+-]?\d{1,4}))?$/;
/** More bits than any format has, so that only the final rounding to the field's type matters. */
const QUOTIENT_BITS = 256;

/** Parses what a user typed for a field. `putScalar` checks the range. */
export function parseScalar(typed: string, scalar: ScalarLayout): ScalarValue {
  const character = /^'(.)'$/u.exec(typed.trim())?.[1]?.codePointAt(0);
  const text = typed.trim().toLowerCase();
  const known = enumValue(scalar, typed) ?? character ?? WORDS.get(text);
  if (known !== undefined) return known;
  const [, sign, digits] = /^([+-]?)(\d+|0x[\da-f]+)$/.exec(text) ?? [];
  if (digits && !(isFloating(scalar) && text === '-0')) return (sign === '-' ? -1n : 1n) * BigInt(digits);
  const decimal = DECIMAL.exec(text);
  if (!decimal) {
    throw new UserError(
      `"${typed.trim()}" is not a value of type ${typeNameOf(scalar)}.`,
      `Give a number such as ${isFloating(scalar) ? '-1.5e3, or NaN' : '42 or 0x2a'}.`,
    );
  }
  const [, minus, whole = '', fraction = '', exponent = '0'] = decimal;
  const significand = (minus === '-' ? -1n : 1n) * BigInt(whole + fraction);
  const power = Number(exponent) - fraction.length;
  const scale = 10n ** BigInt(Math.abs(power));
  const nearest = Number(text.replace('d', 'e'));
  if (significand === 0n) return nearest;
  if (power >= 0) return significand * scale;
  if (significand % scale === 0n) return significand / scale;
  const shift = scale.toString(2).length + QUOTIENT_BITS;
  const wide = new WideFloat((significand << BigInt(shift)) / scale, -shift, BINARY128);
  return isFloating(scalar) && scalar.size <= 8 && Number.isFinite(nearest) ? nearest : wide;
}
