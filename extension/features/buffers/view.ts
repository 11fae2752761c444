import type { Capture } from '../../core/capture';
import type { Datatype } from '../../core/datatype';
import { typeNameOf, type Layout } from '../../core/layout';
import type { NumpyArray } from '../../core/numpy-array';
import { UserError } from '../../core/user-error';
import { formatCount } from '../../core/wording';
import { memoryLayout, withoutHoles } from '../../layout/datatype-layout';
import { elementsIn } from '../../layout/numpy';
import { fitsExactly } from '../../layout/variables/fit';
import { sliceOf, type BufferData } from './buffer-data';

/** Elements of one type, end to end. */
export interface Elements {
  readonly data: BufferData;
  /** The element's layout in `data`. Its extent is at least 1. */
  readonly element: Layout;
  /** The same fields as they lie in the program's memory. It is `element` if `data` has the padding too. */
  readonly memory: Layout;
  /** Set if they are exactly the elements of a NumPy array. */
  readonly array?: NumpyArray;
}

export interface Block extends Elements {
  readonly peer: number | null;
  /** Where its bytes begin among those of the whole buffer. */
  readonly start: number;
}

/** A buffer interpreted as elements of a type. */
export interface BufferView {
  /** Null where the blocks differ in type, as those of a w collective may. */
  readonly whole: Elements | null;
  readonly blocks: readonly Block[];
  /** Where the type and its field names come from. */
  readonly source: 'datatype' | 'program' | 'chosen';
  /** See `Capture.unmeasured`. */
  readonly unmeasured?: boolean;
}

export interface ViewOptions {
  /** The datatype's own layout under the program's field names. */
  readonly named?: Layout | null;
  /**
   * The program's struct type, if the buffer is plain bytes or scalars of one type that fill whole structs.
   */
  readonly declared?: Layout | null;
  /** The user's choice, which overrides all else. */
  readonly chosen?: Layout | null;
}

type Typing = Pick<Elements, 'element' | 'memory'>;

export function viewCapture(capture: Capture, data: BufferData, options: ViewOptions = {}): BufferView {
  const { chosen } = options;
  const filled = capture.blocks.filter((block) => block.count * block.datatype.size > 0);
  const datatype = filled[0]?.datatype ?? capture.datatype;
  const mixed = filled.some((block) => block.datatype !== datatype);
  const program = !mixed && datatype === capture.datatype ? options : {};
  const { named } = program;
  const declared = program.declared && dividesBlocks(capture, program.declared) ? program.declared : null;
  const typing = chosen
    ? laidOver(datatype, chosen)
    : declared
      ? { element: declared, memory: declared }
      : packed(named ?? memoryLayout(datatype));

  let end = 0;
  const blocks = capture.blocks.map((block): Block => {
    const start = end;
    end += block.count * block.datatype.size;
    const blockTyping = mixed && !chosen ? packed(memoryLayout(block.datatype)) : typing;
    return { ...blockTyping, data: sliceOf(data, start, end - start), peer: block.peer, start };
  });
  return {
    whole:
      mixed && !chosen
        ? null
        : { ...typing, data, array: chosen ? undefined : arrayFilledBy(capture, typing) },
    blocks,
    source: chosen ? 'chosen' : (declared ?? named) ? 'program' : 'datatype',
    unmeasured: capture.unmeasured,
  };
}

/** How many whole elements the buffer has, and how many of them were kept. */
export function countsOf({ data, element }: Elements): { count: number; keptCount: number } {
  return {
    count: Math.floor(data.size / element.extent),
    keptCount: Math.floor(data.keptSize / element.extent),
  };
}

/** `3 × particle`. */
export function describeView({ whole, blocks, unmeasured }: BufferView): string {
  if (!whole) return `${blocks.length} blocks of mixed types`;
  return `${unmeasured ? 'at most ' : ''}${formatCount(countsOf(whole).count)} × ${typeNameOf(whole.element)}`;
}

function arrayFilledBy({ array, size }: Capture, { element, memory }: Typing): NumpyArray | undefined {
  if (
    !array?.whole ||
    memory.extent !== array.dtype.extent ||
    size !== elementsIn(array.shape) * element.extent
  )
    return undefined;
  // A datatype may skip about in the array, or call its numbers by another type.
  return memory.size === array.dtype.size && fitsExactly(array.dtype, memory, 0) ? array : undefined;
}

function packed(memory: Layout): Typing {
  const element = withoutHoles(memory);
  return { element: element.extent > 0 ? element : { ...element, extent: 1 }, memory };
}

function laidOver(datatype: Datatype, chosen: Layout): Typing {
  if (chosen.size === 0 || chosen.extent <= 0) {
    throw new UserError(`${typeNameOf(chosen)} holds no data.`, 'Choose a type with at least one field.');
  }
  // MPI_Pack leaves out the padding, and so does a datatype that lists the struct's fields.
  const listsFields = datatype.kind === 'derived' && datatype.size === chosen.size;
  return datatype.name === 'MPI_PACKED' || listsFields ? packed(chosen) : { element: chosen, memory: chosen };
}

function dividesBlocks({ blocks }: Capture, { extent }: Layout): boolean {
  return extent > 0 && blocks.every(({ count, datatype }) => (count * datatype.size) % extent === 0);
}
