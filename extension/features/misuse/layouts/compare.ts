import { memoized } from '../../../core/collections';
import type { Combiner, Datatype } from '../../../core/datatype';
import { arrayOf, type Layout } from '../../../core/layout';
import { memoryLayout } from '../../../layout/datatype-layout';
import { areAlike, clashOf, sampleLeaves, soleScalar, type Clash } from '../../../layout/variables/fit';
import { cellOf, dataSpan, objectsAround, spanAt, type Span } from '../../../layout/variables/objects';
import { memoryOf, type TypedVariable } from '../../../layout/variables/variable-memory';

/** These constructors take displacements in bytes, which may be the distances between separate variables. */
const DISPLACED: readonly Combiner[] = ['struct', 'hindexed', 'hindexed_block', 'hvector'];

export type Fault =
  | { readonly kind: 'field'; readonly clash: Clash }
  | { readonly kind: 'extent'; readonly record: Layout; readonly element: Layout }
  | { readonly kind: 'overrun'; readonly span: Span };

/** `open`: part of the datatype may describe memory outside this variable, so nothing can be concluded. */
export type Verdict = Fault | 'fits' | 'open';

/** Whether the scalars of `count` elements lie on compatible scalars of the variable. */
export function compareTypes(variable: TypedVariable, datatype: Datatype, count: number): Verdict {
  const { type, storage } = variable;
  const memory = memoryOf(variable);
  const { record, repeats } = unwrap(datatype, count);
  const layout = memoryLayout(record);
  // A pointer to one member may be the start of a stride through structs, packed ones too.
  const [own, sent] = [soleScalar(type), soleScalar(layout)];
  const isStridedMember =
    storage === 'pointer' && type.kind === 'scalar' && own && sent && areAlike(own, sent);
  if (isStridedMember) {
    // With a valid stride, values never partly overlap. If they do, it was given in elements instead of bytes.
    const leaves = sampleLeaves(arrayOf(layout, Math.min(repeats, 2)), variable.offset);
    const overlapping = leaves.find(
      ({ offset }, index) => Math.abs(offset - (leaves[index - 1]?.offset ?? Infinity)) < type.size,
    );
    const clash = overlapping && clashOf(memory, overlapping);
    return clash ? { kind: 'field', clash } : 'fits';
  }

  const clashIn = (elements: Layout, end = Infinity): Clash | undefined =>
    sampleLeaves(elements, variable.offset)
      .filter((leaf) => leaf.offset < end)
      .flatMap((leaf) => clashOf(memory, leaf) ?? [])[0];
  const isOpen = reachesOutside(variable, datatype);
  const firstElement = variable.offset - (variable.offset % type.extent);
  const first = clashIn(layout, isOpen ? firstElement + type.extent : Infinity);
  if (first && (!isOpen || first.leaf.offset >= firstElement)) return { kind: 'field', clash: first };
  if (isOpen) return 'open';
  if (repeats < 2) return 'fits';

  const later = clashIn(arrayOf(layout, repeats));
  const element = arrayElementAround(memory, spanAt(layout, variable.offset));
  const isRecord = layout.kind === 'struct' && layout.role !== 'complex';
  if (element && isRecord && element.layout.extent !== layout.extent) {
    // If all scalars have one type none clashes, but records that straddle the program's structs are still wrong.
    const [shorter, longer] = [element.layout.extent, layout.extent].sort((a, b) => a - b) as [
      number,
      number,
    ];
    const leavesFirst = spanAt(layout, variable.offset, repeats).high > element.start + element.layout.extent;
    const straddles =
      record.kind === 'derived' &&
      layout.fields.length > 1 &&
      shorter > 0 &&
      longer % shorter !== 0 &&
      leavesFirst;
    if (later ?? straddles) return { kind: 'extent', record: layout, element: element.layout };
  }
  return later ? { kind: 'field', clash: later } : 'fits';
}

/** Whether `count` elements stay within a variable of known size. */
export function compareSizes(variable: TypedVariable, datatype: Datatype, count: number): Verdict {
  if (variable.storage === 'pointer' || reachesOutside(variable, datatype)) return 'open';
  const span = spanAt(memoryLayout(datatype), variable.offset, count);
  return span.low < 0 || span.high > variable.type.extent ? { kind: 'overrun', span } : 'fits';
}

/** `MPI_Type_contiguous(n, t)` is the same as a count of n. */
function unwrap(datatype: Datatype, count: number): { record: Datatype; repeats: number } {
  const isPlain =
    datatype.kind === 'derived' && (datatype.combiner === 'contiguous' || datatype.combiner === 'dup');
  const [block] = isPlain ? datatype.blocks : [];
  return block ? unwrap(block.datatype, count * block.count) : { record: datatype, repeats: count };
}

/** The innermost struct around a span that is an element of an array. */
function arrayElementAround(memory: Layout, span: Span): { layout: Layout; start: number } | undefined {
  return objectsAround(memory, span).findLast(
    ({ layout }, index, parts) => layout.kind === 'struct' && parts[index - 1]?.layout.kind === 'array',
  );
}

function reachesOutside({ type, offset, storage }: TypedVariable, datatype: Datatype): boolean {
  if (isOpenEnded(type, storage === 'pointer')) return true;
  const reach = displacedReach(datatype);
  const start = storage === 'pointer' ? offset % type.extent : offset;
  return start + reach.low < 0 || start + reach.high > type.extent;
}

/** A struct that ends in a flexible array, or behind a pointer in the older `data[1]`, is longer than its type. */
function isOpenEnded(type: Layout, isAllocated: boolean): boolean {
  const last = type.kind === 'struct' ? type.fields.at(-1)?.layout : undefined;
  if (last?.kind !== 'array') return last !== undefined && isOpenEnded(cellOf(last), isAllocated);
  return last.count === 0 || (isAllocated && last.count === 1);
}

/** The bytes covered by the outermost parts of a datatype that were built from byte displacements. */
const displacedReach: (datatype: Datatype) => Span = memoized((datatype: Datatype) => {
  if (datatype.kind === 'named') return { low: 0, high: 0 };
  if (DISPLACED.includes(datatype.combiner)) return dataSpan(memoryLayout(datatype));
  // The other constructors take one type.
  const [block] = datatype.blocks;
  return block ? displacedReach(block.datatype) : { low: 0, high: 0 };
});
