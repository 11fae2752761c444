import { elementOffset, typeNameOf, type Layout } from '../../core/layout';
import { leafCount, memberPath } from '../../layout/leaves';
import { take } from './columns';

const MAX_FIELDS = 200;

/** A field's bytes, or a hole if `path` is null. */
export interface Segment {
  readonly path: string | null;
  readonly type: string;
  readonly offset: number;
  readonly size: number;
}

export interface ByteMap {
  readonly type: string;
  readonly size: number;
  readonly lowerBound: number;
  readonly extent: number;
  /** Sorted by offset. */
  readonly segments: readonly Segment[];
  /** True if fields were left out. Holes are then not listed. */
  readonly cut: boolean;
}

export function byteMapOf(layout: Layout): ByteMap {
  const { size, lowerBound, extent } = layout;
  const found = take(fieldsOf(layout, 0, ''), MAX_FIELDS + 1);
  const cut = found.length > MAX_FIELDS;
  const fields = found.slice(0, MAX_FIELDS).sort((a, b) => a.offset - b.offset);
  const segments: Segment[] = [];
  let end = Math.min(lowerBound, fields[0]?.offset ?? lowerBound);
  const holeUntil = (offset: number): void => {
    if (offset > end && !cut) segments.push({ path: null, type: '', offset: end, size: offset - end });
  };
  for (const field of fields) {
    holeUntil(field.offset);
    segments.push(field);
    end = Math.max(end, field.offset + field.size);
  }
  holeUntil(lowerBound + extent);
  return { type: typeNameOf(layout), size, lowerBound, extent, segments, cut };
}

/** An array without gaps is one segment, however long. */
function* fieldsOf(layout: Layout, offset: number, path: string): Generator<Segment, void, undefined> {
  if (leafCount(layout) === 0) return;
  if (layout.kind === 'struct') {
    for (const field of layout.fields) {
      yield* fieldsOf(field.layout, offset + field.offset, memberPath(path, field.name));
    }
  } else if (layout.kind === 'scalar' || isGapless(layout)) {
    const bits = layout.kind === 'scalar' && layout.bits ? ` : ${layout.bits.width}` : '';
    yield { path, type: typeNameOf(layout) + bits, offset, size: layout.size };
  } else {
    for (let index = 0; index < layout.count; index++) {
      yield* fieldsOf(layout.element, offset + elementOffset(layout, index), `${path}[${index}]`);
    }
  }
}

function isGapless(layout: Layout): boolean {
  if (layout.kind !== 'array') return layout.kind === 'scalar';
  return !layout.runs && layout.stride === layout.element.size && isGapless(layout.element);
}
