import type { Layout, ScalarLayout } from '../../core/layout';
import { formatScalar } from '../../layout/format';
import { leavesOf } from '../../layout/leaves';
import { isFloating, type ScalarValue } from '../../layout/scalars';
import type { Value } from '../../layout/values';
import { exactParts, WideFloat } from '../../layout/wide-float';
import { absolute, add, compare, multiply, subtract } from './reducers/exact';
import { compareReals, formatOf, isFiniteValue, isNaNValue, realOf, type Real } from './reducers/real';

const SHOWN_MEMBERS = 12;

/** `1.5`, `(1.5, 1)` for a pair, `1-2i`, `{1, [2, 3]}`. */
export function formatCell(layout: Layout, value: Value | undefined): string | null {
  if (value === undefined || value === null) return null;
  if (layout.kind === 'scalar') return formatScalar(value as ScalarValue, layout);
  const parts = Object.values(value) as Value[];
  const texts = parts.slice(0, SHOWN_MEMBERS).map((part, index) => {
    const member = layout.kind === 'array' ? layout.element : layout.fields[index]?.layout;
    return (member && formatCell(member, part)) ?? '?';
  });
  const list = [...texts, ...(parts.length > SHOWN_MEMBERS ? ['…'] : [])].join(', ');
  if (layout.kind === 'array') return `[${list}]`;
  if (layout.role === 'complex') return `${texts.join('+').replace('+-', '-')}i`;
  return layout.role === 'pair' ? `(${list})` : `{${list}}`;
}

/** The scalars of a value, in the order of its layout's leaves. */
export function scalarsOf(value: Value | undefined): ScalarValue[] {
  if (value === undefined || value === null) return [];
  return typeof value !== 'object' || value instanceof WideFloat
    ? [value]
    : Object.values(value).flatMap(scalarsOf);
}

export type Agreement = (a: Real, b: Real, scalar: ScalarLayout) => boolean;

/** Exact equality, except that all NaNs are equal. The padding inside a `long double` is ignored. */
export const identical: Agreement = (a, b) =>
  typeof a === 'number' && typeof b === 'number' ? Object.is(a, b) : compareReals(a, b) === 0;

/** Floats agree within `margin + fraction × the larger magnitude`. Other values must be equal. */
export function within(fraction: number, margin: number): Agreement {
  return (a, b, scalar) => {
    if (compareReals(a, b) === 0 || (isNaNValue(a) && isNaNValue(b))) return true;
    if (!isFloating(scalar) || !isFiniteValue(a) || !isFiniteValue(b)) return false;
    const [x, y] = [exactParts(a), exactParts(b)];
    const larger = compare(absolute(x), absolute(y)) > 0 ? absolute(x) : absolute(y);
    return (
      compare(absolute(subtract(x, y)), add(exactParts(margin), multiply(exactParts(fraction), larger))) <= 0
    );
  };
}

/**
 * The first half of the type's digits agree. Where no error bound is known, this is taken as a rounding
 * difference.
 */
export const halfDigitsAgree: Agreement = (a, b, scalar) =>
  within(isFloating(scalar) ? 2 ** -(formatOf(scalar).precision / 2) : 0, 0)(a, b, scalar);

export function valuesAgree(
  layout: Layout,
  a: Value | undefined,
  b: Value | undefined,
  agree: Agreement,
): boolean {
  const [x, y] = [scalarsOf(a), scalarsOf(b)];
  return [...leavesOf(layout)].every(({ scalar }, index) =>
    agree(realOf(x[index] ?? NaN), realOf(y[index] ?? NaN), scalar),
  );
}
