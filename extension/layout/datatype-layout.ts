import { memoized } from '../core/collections';
import type { Datatype, DatatypeBlock, DerivedDatatype, NamedDatatype } from '../core/datatype';
import {
  arrayOf,
  complexOf,
  isValidWidth,
  scalarOf,
  structOf,
  typeNameOf,
  type Layout,
  type Run,
} from '../core/layout';
import { UserError } from '../core/user-error';
import { forArchitecture } from './for-architecture';
import { predefinedType } from './predefined';

const INDEX_WIDTHS = [4, 8];

/** One element as it lies in the program's memory. A struct's fields are `field0`, `field1` and so on. */
export const memoryLayout: (datatype: Datatype) => Layout = memoized((datatype: Datatype) => {
  const { name, lowerBound, extent } = datatype;
  const layout = datatype.kind === 'named' ? namedLayout(datatype) : derivedLayout(datatype);
  if (layout.size !== datatype.size) {
    throw new UserError(
      `The datatype ${typeNameOf(layout)} has ${datatype.size} bytes, but its parts have ${layout.size}.`,
      'The recording may be damaged: record the job again.',
    );
  }
  return { ...layout, name: name || layout.name, lowerBound, extent };
});

/** One element as it lies in a capture. Its leaves are those of `memoryLayout`, in the same order. */
export function packedLayout(datatype: Datatype): Layout {
  return withoutHoles(memoryLayout(datatype));
}

/** Closes every gap and puts fields in their listed order, as `MPI_Pack` does. */
export const withoutHoles: (layout: Layout) => Layout = memoized((layout: Layout) => {
  if (layout.kind === 'scalar') return { ...layout, lowerBound: 0, extent: layout.size };
  if (layout.kind === 'array') {
    return arrayOf(withoutHoles(layout.element), layout.count, layout.element.size, layout.name);
  }
  let end = 0;
  const fields = layout.fields.map(({ name, layout: member }) => {
    const offset = layout.role === 'union' ? 0 : end;
    end += member.size;
    return { name, offset, layout: withoutHoles(member) };
  });
  return structOf(layout.name, fields, layout.size, layout.role);
});

/** MPI's name for it, the name that the program gave it, or else its constructor and what it holds. */
export function datatypeName(datatype: Datatype): string {
  if (datatype.kind === 'named' || datatype.name) return datatype.name;
  const layout = memoryLayout(datatype);
  return layout.kind === 'struct' && layout.role === 'struct'
    ? `struct ${typeNameOf(layout)}`
    : `${datatype.combiner} ${typeNameOf(layout)}`;
}

function namedLayout({ name, size, extent, pair, architecture }: NamedDatatype): Layout {
  if (pair) {
    if (!INDEX_WIDTHS.includes(pair.index.size)) {
      throw new UserError(
        `The index of ${name} is ${pair.index.size} bytes wide, and only 4 or 8 can be read.`,
        'Use an MPI library built with 4- or 8-byte integers.',
      );
    }
    const fields = [
      { name: 'value', offset: 0, layout: memoryLayout(pair.value) },
      { name: 'index', offset: pair.indexOffset, layout: memoryLayout(pair.index) },
    ];
    return structOf(name, fields, extent, 'pair');
  }
  const type = predefinedType(name);
  const width = type?.typeClass === 'complex' ? size / 2 : size;
  // An unknown type is shown as bytes, which cannot be wrong.
  if (!type || type.typeClass === 'pair' || !isValidWidth(type.encoding, width)) {
    return arrayOf(scalarOf('byte', 1), size);
  }
  const layout =
    type.typeClass === 'complex'
      ? complexOf(scalarOf(type.encoding, width))
      : scalarOf(type.encoding, width, name);
  return forArchitecture(layout, architecture);
}

function derivedLayout({ combiner, blocks, repeat, stride }: DerivedDatatype): Layout {
  const [first] = blocks;
  const alike = first && combiner !== 'struct' && blocks.every((block) => block.datatype === first.datatype);
  const once = alike ? runsLayout(memoryLayout(first.datatype), blocks) : fieldsLayout(blocks);
  return repeat === 1 ? once : arrayOf(once, repeat, stride);
}

function fieldsLayout(blocks: readonly DatatypeBlock[]): Layout {
  const fields = blocks.map(({ offset, count, datatype }, position) => ({
    name: `field${position}`,
    offset,
    layout: count === 1 ? memoryLayout(datatype) : arrayOf(memoryLayout(datatype), count),
  }));
  // Empty blocks and the old MPI_LB and MPI_UB markers hold nothing to show.
  return structOf(
    '',
    fields.filter((field) => field.layout.size > 0),
  );
}

function runsLayout(element: Layout, blocks: readonly DatatypeBlock[]): Layout {
  const runs: Run[] = [];
  let total = 0;
  for (const { offset, count } of blocks) {
    if (count > 0) runs.push({ first: total, count, offset });
    total += count;
  }
  if (runs.length > 1 || runs.some((run) => run.offset !== 0)) return { ...arrayOf(element, total), runs };
  return total === 1 ? element : arrayOf(element, total);
}
