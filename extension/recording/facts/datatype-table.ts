import type { Datatype, DatatypeBlock, NamedDatatype } from '../../core/datatype';
import { type FactOf, inTriples } from './schemas';
import type { SharedBlocks } from './shared-blocks';

/** The probe stops at 64 constructors; a pair type's parts and a darray's runs add to that. */
const DEEPEST_NESTING = 70;
const BYTE: NamedDatatype = { kind: 'named', name: 'MPI_BYTE', size: 1, lowerBound: 0, extent: 1 };

/** One process's datatypes by number. Number 0 is plain bytes, as OpenCL transfers have. */
export class DatatypeTable {
  private readonly types = new Map<number, Datatype>([[0, BYTE]]);
  private readonly depths = new Map<Datatype, number>([[BYTE, 0]]);

  /** Processes that state a type alike get one object, and so share what is worked out from it. */
  constructor(
    private readonly shared: Map<FactOf<'datatype'>, Datatype>,
    private readonly sharedBlocks: SharedBlocks,
  ) {}

  get(id: number): Datatype | undefined {
    return this.types.get(id);
  }

  /** Throws if the fact contradicts itself or those before it. */
  add(fact: FactOf<'datatype'>): void {
    const blocks: DatatypeBlock[] = [];
    let depth = 0;
    let blockBytes = 0;
    for (const [offset, count, id] of inTriples(fact.blocks)) {
      const datatype = this.types.get(id);
      if (!datatype || count < 0) throw new Error('a datatype has an impossible block');
      blocks.push({ offset, count, datatype });
      depth = Math.max(depth, 1 + (this.depths.get(datatype) ?? 0));
      blockBytes += count * datatype.size;
    }
    const hasBlocks = fact.combiner !== undefined || blocks.length > 0;
    if (depth > DEEPEST_NESTING || (hasBlocks && blockBytes * fact.repeat !== fact.size)) {
      throw new Error('a datatype disagrees with its blocks');
    }
    const { name, size, lowerBound, extent, combiner, repeat, stride } = fact;
    const shared = { name, size, lowerBound, extent };
    const own: Datatype = combiner
      ? { kind: 'derived', ...shared, combiner, repeat, stride, blocks }
      : { kind: 'named', ...shared, ...pairOf(blocks) };
    const known = this.shared.get(fact);
    const datatype = known && haveSameParts(known, own) ? known : this.withSharedBlocks(own, fact);
    this.shared.set(fact, datatype);
    this.types.set(fact.id, datatype);
    this.depths.set(datatype, depth);
  }

  private withSharedBlocks(own: Datatype, { sharedBlocks: name }: FactOf<'datatype'>): Datatype {
    if (name === undefined) return own;
    const [whole, other] = own.kind === 'derived' ? own.blocks : [];
    if (own.kind !== 'derived' || !whole || other || !this.sharedBlocks.has(name))
      throw new Error("a datatype's blocks are missing");
    const read = this.sharedBlocks.reader(name, whole);
    return {
      ...own,
      merged: whole,
      get blocks() {
        return read();
      },
    };
  }
}

function haveSameParts(a: Datatype, b: Datatype): boolean {
  const partsOf = (type: Datatype): unknown[] =>
    type.kind === 'derived'
      ? (type.merged ? [type.merged] : type.blocks).map(({ datatype }) => datatype)
      : [type.pair?.value, type.pair?.index];
  const parts = partsOf(b);
  return partsOf(a).every((part, index) => part === parts[index]);
}

function pairOf(blocks: readonly DatatypeBlock[]): Pick<NamedDatatype, 'pair'> {
  const [value, index] = blocks;
  if (!value) return {};
  if (value.datatype.kind !== 'named' || index?.datatype.kind !== 'named') {
    throw new Error('a pair type lacks its parts');
  }
  return { pair: { value: value.datatype, index: index.datatype, indexOffset: index.offset } };
}
