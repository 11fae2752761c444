import { elementOffset, type Field, type Layout } from '../../core/layout';
import { withUniqueNames } from '../declarations/fields';
import { withEnumerators } from '../enums';
import { areAlike } from './fit';
import { cellOf, objectsAround, objectsAt, spanAt } from './objects';

/** A block of scalars that covers several members is split into fields only up to this length. */
const MAX_SPLIT = 256;

/**
 * Gives an MPI layout the member names and enums of the C type that it lies in at `offset`. Its scalars, their order
 * and its bounds are unchanged.
 */
export function withNames(layout: Layout, declared: Layout, offset: number): Layout {
  if (layout.kind === 'scalar') {
    const member = objectsAt(declared, offset).at(-1);
    return member?.start === offset ? withEnumOf(layout, member.layout) : layout;
  }
  if (isAtomic(layout) || layout.size === 0) return layout;
  const around = objectsAround(declared, spanAt(layout, offset));
  const innermost = around.at(-1);
  if (layout.kind === 'array' && (innermost?.layout.kind !== 'struct' || layout.count > MAX_SPLIT)) {
    // The first element's names apply to all only if each has the same offset in an element of the C array.
    const period = innermost ? cellOf(innermost.layout).extent : 0;
    const steps = [layout.stride, ...(layout.runs ?? []).map((run) => run.offset - elementOffset(layout, 0))];
    const repeats = steps.every((step) => step % period === 0);
    return repeats
      ? { ...layout, element: withNames(layout.element, declared, offset + elementOffset(layout, 0)) }
      : layout;
  }
  if (innermost?.layout.kind !== 'struct') return layout;
  const { size, lowerBound, extent } = layout;
  const fields = partsOf(layout).flatMap((part) =>
    nameFields(part, innermost.layout, offset - innermost.start),
  );
  return {
    kind: 'struct',
    role: 'struct',
    name: innermost.layout.name || layout.name,
    size,
    lowerBound,
    extent,
    fields: withUniqueNames(fields),
  };
}

/** Gives the integers of an MPI layout the named values of the C type, if that is an enum of their size. */
export function withEnumOf(layout: Layout, declared: Layout): Layout {
  const cell = cellOf(layout);
  if (declared.kind !== 'scalar' || !declared.enumerators || declared.bits) return layout;
  if (cell.kind !== 'scalar' || cell.encoding === 'bool' || !areAlike(cell, declared)) return layout;
  return layout.kind === 'array'
    ? { ...layout, element: withEnumOf(layout.element, declared) }
    : withEnumerators(layout, declared.enumerators);
}

/** Pairs and complex numbers keep the names that MPI gives their parts. */
function isAtomic(layout: Layout): boolean {
  return layout.kind === 'scalar' || (layout.kind === 'struct' && layout.role !== 'struct');
}

function partsOf(layout: Layout): readonly Field[] {
  if (layout.kind !== 'array') return layout.kind === 'struct' ? layout.fields : [];
  return Array.from({ length: layout.count }, (_, index) => ({
    name: '',
    offset: elementOffset(layout, index),
    layout: layout.element,
  }));
}

/** `origin` is where the field's parent lies in `record`. */
function nameFields(field: Field, record: Layout, origin: number): Field[] {
  const { layout, offset } = field;
  const span = spanAt(layout, origin + offset);
  const member = objectsAround(record, span).slice(1).at(-1);
  if (member) return [{ name: member.path, offset, layout: withNames(layout, record, origin + offset) }];
  if (isAtomic(layout) || (layout.kind === 'array' && layout.count > MAX_SPLIT)) {
    const first = objectsAt(record, span.low).slice(1).at(-1);
    return [{ ...field, name: first?.path ?? field.name }];
  }
  return partsOf(layout).flatMap((part) =>
    nameFields({ ...part, offset: offset + part.offset }, record, origin),
  );
}
