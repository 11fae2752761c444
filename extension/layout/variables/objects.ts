import { memoized } from '../../core/collections';
import { elementOffset, type Layout } from '../../core/layout';
import { memberPath } from '../leaves';

/** A C object, or a member or element of one. */
export interface Part {
  readonly layout: Layout;
  readonly start: number;
  /** `[2].position`; empty for the whole. */
  readonly path: string;
}

/** The bytes from `low` up to `high`. */
export interface Span {
  readonly low: number;
  readonly high: number;
}

/** The subobjects of a C type that contain a byte, outermost first. The list stops at padding or a union. */
export function objectsAt(layout: Layout, offset: number): Part[] {
  const parts: Part[] = [];
  let part: Part | undefined = { layout, start: 0, path: '' };
  for (
    ;
    part && offset >= part.start && offset < part.start + part.layout.extent;
    part = innerPart(part, offset)
  )
    parts.push(part);
  return parts;
}

function innerPart({ layout, start, path }: Part, offset: number): Part | undefined {
  if (layout.kind === 'array') {
    const index = Math.floor((offset - start) / layout.stride);
    return { layout: layout.element, start: start + index * layout.stride, path: `${path}[${index}]` };
  }
  if (layout.kind === 'scalar' || layout.role === 'union') return undefined;
  const field = layout.fields.find(
    (each) => offset - start >= each.offset && offset - start < each.offset + each.layout.extent,
  );
  return field && { layout: field.layout, start: start + field.offset, path: memberPath(path, field.name) };
}

/** The parts that hold all of a span, outermost first. */
export function objectsAround(layout: Layout, { low, high }: Span): Part[] {
  return objectsAt(layout, low).filter((part) => high <= part.start + part.layout.extent);
}

/** The true bounds of one element's data, regardless of any resizing. */
export const dataSpan: (layout: Layout) => Span = memoized((layout: Layout) => {
  if (layout.kind === 'scalar' || layout.size === 0) return { low: 0, high: layout.size };
  const parts =
    layout.kind === 'struct'
      ? layout.fields.filter((field) => field.layout.size > 0)
      : (layout.runs ?? [{ first: 0, count: layout.count }])
          .flatMap(({ first, count }) => [first, first + count - 1])
          .map((index) => ({ offset: elementOffset(layout, index), layout: layout.element }));
  let [low, high] = [Infinity, -Infinity];
  for (const part of parts) {
    const span = spanAt(part.layout, part.offset);
    [low, high] = [Math.min(low, span.low), Math.max(high, span.high)];
  }
  return { low, high };
});

/** The data of `count` elements, the first of which is at `offset`. */
export function spanAt(layout: Layout, offset: number, count = 1): Span {
  const { low, high } = dataSpan(layout);
  const reach = (count - 1) * layout.extent;
  return { low: offset + low + Math.min(0, reach), high: offset + high + Math.max(0, reach) };
}

/** The element of an array of any number of dimensions. */
export function cellOf(layout: Layout): Layout {
  return layout.kind === 'array' ? cellOf(layout.element) : layout;
}
