import type { Architecture } from '../../core/architecture';
import type { Datatype, DatatypeBlock, NamedDatatype } from '../../core/datatype';
import { type MetadataOf, inTriples } from './schemas';
import type { SharedBlocks } from './shared-blocks';

/** The probe stops at 64 constructors; a pair type's parts and a darray's runs add to that. */
const MAX_NESTING = 70;
const BYTE: NamedDatatype = { kind: 'named', name: 'MPI_BYTE', size: 1, lowerBound: 0, extent: 1 };

/** One process's datatypes by number. Number 0 is plain bytes, as OpenCL transfers have. */
export class DatatypeTable {
  private readonly types = new Map<number, Datatype>([[0, BYTE]]);
  private readonly depths = new Map<Datatype, number>([[BYTE, 0]]);

  /** Processes with an identical record get one object, and so share whatever is cached for it. */
  constructor(
    private readonly shared: Map<MetadataOf<'datatype'>, Datatype>,
    private readonly sharedBlocks: SharedBlocks,
  ) {}

  get all(): ReadonlyMap<number, Datatype> {
    return this.types;
  }

  get(id: number): Datatype | undefined {
    return this.types.get(id);
  }

  /** Throws if the record contradicts itself or those before it. */
  add(record: MetadataOf<'datatype'>, architecture?: Architecture): void {
    const blocks: DatatypeBlock[] = [];
    let depth = 0;
    let blockBytes = 0;
    for (const [offset, count, id] of inTriples(record.blocks)) {
      const datatype = this.types.get(id);
      if (!datatype || count < 0) throw new Error('a datatype has an impossible block');
      blocks.push({ offset, count, datatype });
      depth = Math.max(depth, 1 + (this.depths.get(datatype) ?? 0));
      blockBytes += count * datatype.size;
    }
    const hasBlocks = record.combiner !== undefined || blocks.length > 0;
    if (depth > MAX_NESTING || (hasBlocks && blockBytes * record.repeat !== record.size)) {
      throw new Error('a datatype disagrees with its blocks');
    }
    const { name, size, lowerBound, extent, combiner, repeat, stride } = record;
    const shared = { name, size, lowerBound, extent };
    const own: Datatype = combiner
      ? { kind: 'derived', ...shared, combiner, repeat, stride, blocks }
      : { kind: 'named', ...shared, ...pairOf(blocks), ...(architecture === 'aarch64' && { architecture }) };
    const known = this.shared.get(record);
    const datatype = known && haveSameParts(known, own) ? known : this.withSharedBlocks(own, record);
    this.shared.set(record, datatype);
    this.types.set(record.id, datatype);
    this.depths.set(datatype, depth);
  }

  private withSharedBlocks(own: Datatype, { sharedBlocks: name }: MetadataOf<'datatype'>): Datatype {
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
      : [type.pair?.value, type.pair?.index, type.architecture];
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
