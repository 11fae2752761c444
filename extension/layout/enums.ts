import { memoized } from '../core/collections';
import type { Enumerator, Layout, ScalarLayout } from '../core/layout';
import { memberPath } from './leaves';
import { isSigned } from './scalars';

interface Names {
  /** The first name of each value. */
  readonly byValue: ReadonlyMap<bigint, string>;
  /** The single bits, lowest first, if the values are meant to be combined. */
  readonly flags: readonly bigint[];
}

/** The name of an enum's value, `READ | WRITE` for flags, or null if it has none. */
export function enumName(scalar: ScalarLayout, value: number | bigint): string | null {
  if (!scalar.enumerators) return null;
  const { byValue, flags } = namesOf(scalar);
  const bits = BigInt.asUintN(widthOf(scalar), BigInt(value));
  const name = byValue.get(bits);
  if (name !== undefined) return name;
  const set = flags.filter((flag) => (bits & flag) !== 0n);
  if (set.length === 0) return null;
  const rest = set.reduce((left, flag) => left ^ flag, bits);
  return [...set.map((flag) => byValue.get(flag)), ...(rest ? [`0x${rest.toString(16)}`] : [])].join(' | ');
}

/** What the scalar holds when it has this name, or these names joined by `|`. */
export function enumValue(scalar: ScalarLayout, text: string): bigint | undefined {
  let bits = 0n;
  for (const word of text.split('|')) {
    const named = scalar.enumerators?.find(({ name }) => name === word.trim());
    if (!named) return undefined;
    bits |= BigInt(named.value);
  }
  return valueIn(scalar, bits);
}

export function valueIn(scalar: ScalarLayout, bits: bigint): bigint {
  return isSigned(scalar) ? BigInt.asIntN(widthOf(scalar), bits) : BigInt.asUintN(widthOf(scalar), bits);
}

export function withEnumerators(layout: Layout, enumerators: readonly Enumerator[] | undefined): Layout {
  return layout.kind === 'scalar' && enumerators?.length ? { ...layout, enumerators } : layout;
}

/** The enums in a layout, by their paths without array indices: `cells.state`. */
export function* enumsIn(layout: Layout, path = ''): Generator<[string, ScalarLayout], void, undefined> {
  if (!hasEnums(layout)) return;
  if (layout.kind === 'scalar') yield [path, layout];
  else if (layout.kind === 'array') yield* enumsIn(layout.element, path);
  else for (const field of layout.fields) yield* enumsIn(field.layout, memberPath(path, field.name));
}

const hasEnums: (layout: Layout) => boolean = memoized((layout: Layout) => {
  if (layout.kind === 'scalar') return layout.enumerators !== undefined;
  return layout.kind === 'array'
    ? hasEnums(layout.element)
    : layout.fields.some((one) => hasEnums(one.layout));
});

const namesOf = memoized((scalar: ScalarLayout): Names => {
  const byValue = new Map<bigint, string>();
  for (const { name, value } of scalar.enumerators ?? []) {
    const declared = BigInt(value);
    const bits = BigInt.asUintN(widthOf(scalar), declared);
    // A bit field may be too narrow for some values, such as a last one that counts the others.
    const fits = declared === bits || declared === BigInt.asIntN(widthOf(scalar), bits);
    if (fits && !byValue.has(bits)) byValue.set(bits, name);
  }
  return { byValue, flags: flagsAmong([...byValue.keys()].filter((value) => value !== 0n)) };
});

/** C does not mark flags. They are mostly single bits, and unions of those, and do not simply count up. */
function flagsAmong(values: readonly bigint[]): bigint[] {
  const sorted = values.toSorted((a, b) => Number(a - b));
  const single = sorted.filter((value) => (value & (value - 1n)) === 0n);
  const all = single.reduce((union, bit) => union | bit, 0n);
  const countsUp = sorted.every((value, index) => value === (sorted[0] ?? 0n) + BigInt(index));
  const areUnions = sorted.every((value) => (value & ~all) === 0n);
  return !countsUp && areUnions && 2 * single.length > sorted.length ? single : [];
}

function widthOf({ bits, size }: ScalarLayout): number {
  return bits?.width ?? 8 * size;
}
