import { memoized } from '../../core/collections';
import { elementOffset, type Layout, type ScalarLayout } from '../../core/layout';
import { memberPath, type Leaf } from '../leaves';
import { isFloating } from '../scalars';
import { objectsAt, type Part } from './objects';

/** Only this many elements of an array are checked, from its start and its end, since the rest repeat. */
const SAMPLED_ELEMENTS = 32;
const MAX_VISITS = 5000;

/** A scalar of an MPI datatype that overlaps a member of a different type in the program. */
export interface Clash {
  readonly leaf: Leaf;
  readonly part: Part;
}

/** Text and bytes, which may carry anything. */
export function isRaw(layout: Layout): boolean {
  if (layout.kind === 'array') return isRaw(layout.element);
  return layout.kind === 'scalar' && layout.size === 1 && layout.encoding !== 'bool';
}

/** Integers, enums, logicals and pointers of one width are alike, whatever their sign. */
export function areAlike(a: ScalarLayout, b: ScalarLayout): boolean {
  return a.size === b.size && isFloating(a) === isFloating(b);
}

/** The scalar that a type is made of, if all its scalars are alike. */
export const soleScalar: (layout: Layout) => ScalarLayout | null = memoized((layout: Layout) => {
  if (layout.kind === 'scalar') return layout;
  if (layout.kind === 'array') return soleScalar(layout.element);
  const [first, ...others] = layout.fields.map((field) => soleScalar(field.layout));
  return first && others.every((other) => other && areAlike(first, other)) ? first : null;
});

/** A bounded sample of the scalars of a layout, in type-map order. */
export function sampleLeaves(layout: Layout, offset: number): Leaf[] {
  const leaves: Leaf[] = [];
  let visits = 0;
  const visit = (part: Layout, start: number, path: string): void => {
    if (++visits > MAX_VISITS) return;
    if (part.kind === 'scalar') {
      leaves.push({ path, offset: start, scalar: part });
    } else if (part.kind === 'struct') {
      for (const field of part.fields)
        visit(field.layout, start + field.offset, memberPath(path, field.name));
    } else {
      const sampled = Math.min(part.count, SAMPLED_ELEMENTS);
      for (let turn = 1; turn <= sampled; turn++) {
        const index = (turn === sampled ? part.count : turn) - 1;
        visit(part.element, start + elementOffset(part, index), `${path}[${index}]`);
      }
    }
  };
  visit(layout, offset, '');
  return leaves;
}

/** The mismatch at a leaf, if there certainly is one. Padding and bytes outside the type do not count. */
export function clashOf(declared: Layout, leaf: Leaf): Clash | null {
  if (isRaw(leaf.scalar)) return null;
  for (const byte of [leaf.offset, leaf.offset + leaf.scalar.size - 1]) {
    const parts = objectsAt(declared, byte);
    const part = parts.at(-1);
    if (part?.layout.kind !== 'scalar') continue;
    const isCharacterBuffer = isRaw(part.layout) && parts.at(-2)?.layout.kind !== 'struct';
    if (isCharacterBuffer || part.layout.bits) return null;
    return part.start === leaf.offset && areAlike(part.layout, leaf.scalar) ? null : { leaf, part };
  }
  return null;
}

/** Whether every scalar of `layout`, placed at `offset`, matches a scalar of the declared type. */
export function fitsExactly(declared: Layout, layout: Layout, offset: number): boolean {
  return sampleLeaves(layout, offset).every((leaf) => {
    const part = objectsAt(declared, leaf.offset).at(-1);
    return part?.layout.kind === 'scalar' && part.start === leaf.offset && areAlike(part.layout, leaf.scalar);
  });
}
