import { memoized } from '../core/collections';
import { elementOffset, type Layout, type ScalarLayout } from '../core/layout';

/** One scalar of a layout. */
export interface Leaf {
  /** `position[2]`, `inner.id`, `[3].value`; empty if the layout is itself a scalar. */
  readonly path: string;
  readonly offset: number;
  readonly scalar: ScalarLayout;
}

export function memberPath(parent: string, name: string): string {
  return parent ? `${parent}.${name}` : name;
}

export const leafCount: (layout: Layout) => number = memoized((layout: Layout) => {
  if (layout.kind === 'scalar') return 1;
  if (layout.kind === 'array') return layout.count * leafCount(layout.element);
  return layout.fields.reduce((total, field) => total + leafCount(field.layout), 0);
});

/** In type-map order, and lazily: there may be billions. Every member of a union is visited. */
export function* leavesOf(layout: Layout, offset = 0, path = ''): Generator<Leaf, void, undefined> {
  if (layout.kind === 'scalar') {
    yield { path, offset, scalar: layout };
  } else if (leafCount(layout) === 0) {
    return;
  } else if (layout.kind === 'array') {
    for (let index = 0; index < layout.count; index++) {
      yield* leavesOf(layout.element, offset + elementOffset(layout, index), `${path}[${index}]`);
    }
  } else {
    for (const field of layout.fields) {
      yield* leavesOf(field.layout, offset + field.offset, memberPath(path, field.name));
    }
  }
}

/** The leaf that `leavesOf` gives at `index`, without visiting those before it. */
export function leafAt(layout: Layout, index: number, offset = 0, path = ''): Leaf | undefined {
  if (index < 0 || index >= leafCount(layout)) return undefined;
  if (layout.kind === 'scalar') return { path, offset, scalar: layout };
  if (layout.kind === 'array') {
    const each = leafCount(layout.element);
    const element = Math.floor(index / each);
    const start = offset + elementOffset(layout, element);
    return leafAt(layout.element, index % each, start, `${path}[${element}]`);
  }
  let remaining = index;
  for (const field of layout.fields) {
    const leaf = leafAt(field.layout, remaining, offset + field.offset, memberPath(path, field.name));
    if (leaf) return leaf;
    remaining -= leafCount(field.layout);
  }
  return undefined;
}

/** The leaf that holds a byte of a layout without holes. */
export function leafHolding(layout: Layout, byte: number, offset = 0, path = ''): Leaf | undefined {
  if (byte < offset || byte >= offset + layout.size) return undefined;
  if (layout.kind === 'scalar') return { path, offset, scalar: layout };
  if (layout.kind === 'array') {
    const index = Math.floor((byte - offset) / layout.stride);
    return leafHolding(layout.element, byte, offset + index * layout.stride, `${path}[${index}]`);
  }
  const field = layout.fields.findLast((each) => offset + each.offset <= byte);
  return field && leafHolding(field.layout, byte, offset + field.offset, memberPath(path, field.name));
}

/** The leaf with this path. */
export function findLeaf(layout: Layout, wanted: string, offset = 0, path = ''): Leaf | undefined {
  if (!wanted.startsWith(path)) return undefined;
  if (layout.kind === 'scalar') return wanted === path ? { path, offset, scalar: layout } : undefined;
  if (layout.kind === 'array') {
    const index = Number(/^\[(\d+)\]/.exec(wanted.slice(path.length))?.[1]);
    if (!(index < layout.count)) return undefined;
    return findLeaf(layout.element, wanted, offset + elementOffset(layout, index), `${path}[${index}]`);
  }
  for (const field of layout.fields) {
    const leaf = findLeaf(field.layout, wanted, offset + field.offset, memberPath(path, field.name));
    if (leaf) return leaf;
  }
  return undefined;
}
