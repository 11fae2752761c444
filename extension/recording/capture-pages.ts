import { isOneSidedAccess } from '../core/calls';
import type { Capture, CaptureBlock } from '../core/capture';
import type { Process } from '../core/job';
import { Pacer } from '../core/pacer';
import { unmeasuredSites } from '../core/unmeasured';
import { type RawBlock, type RawCapture, readBlocks, readCaptures } from '../generated/rows';
import type { RawPage } from './addon';
import { toTag } from './calls';
import type { ProcessMetadata } from './metadata/process-metadata';

const LEADING = Symbol('leading bytes');
const CAPTURES_PER_YIELD = 256;

/** Where a capture's first bytes, or all of them, lie in the page that it was read with. */
interface Leading {
  readonly page: ArrayBufferLike;
  readonly start: number;
  readonly size: number;
}

type PagedCapture = Capture & { readonly [LEADING]?: Leading };
type Owner = { readonly process: Process; readonly metadata: ProcessMetadata } | undefined;

/** A capture that names an unknown site or datatype is left out, and noted as damage. */
export async function readPage(page: RawPage, ownerOf: (process: number) => Owner): Promise<Capture[]> {
  const blocks = readBlocks(page.blocks);
  const captures: Capture[] = [];
  const pacer = new Pacer();
  let nextBlock = 0;
  const { buffer, byteOffset } = page.leadingBytes;
  let nextByte = byteOffset;
  for (const raw of readCaptures(page.captures)) {
    const ownBlocks = blocks.slice(nextBlock, (nextBlock += raw.blockCount));
    const leading = { page: buffer, start: nextByte, size: raw.leadingSize };
    nextByte += raw.leadingSize;
    const owner = ownerOf(raw.process);
    const capture = owner && toCapture(raw, ownBlocks, leading, owner.process, owner.metadata);
    if (capture) captures.push(capture);
    else owner?.metadata.damage.add('a buffer disagrees with its call site or datatype');
    if (captures.length % CAPTURES_PER_YIELD === 0 && pacer.due) await pacer.rest();
  }
  return captures;
}

export function viewInlineBytes({
  [LEADING]: leading,
  capturedSize,
  bytes,
}: PagedCapture): DataView | undefined {
  if (bytes) return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  return leading?.size === capturedSize ? new DataView(leading.page, leading.start, leading.size) : undefined;
}

/** Undefined unless these bytes were read along with the capture. */
export function copyInlineBytes(capture: PagedCapture, from: number, to: number): Uint8Array | undefined {
  if (capture.bytes) return capture.bytes.slice(from, to);
  const leading = capture[LEADING];
  return leading && to <= leading.size
    ? new Uint8Array(leading.page.slice(leading.start + from, leading.start + to))
    : undefined;
}

function toCapture(
  raw: RawCapture,
  rawBlocks: readonly RawBlock[],
  leading: Leading,
  process: Process,
  metadata: ProcessMetadata,
): PagedCapture | undefined {
  const site = metadata.site(raw.site);
  const datatype = metadata.datatype(raw.datatype);
  const blocks = rawBlocks.flatMap((block): CaptureBlock[] => {
    const type = metadata.datatype(block.datatype);
    return type ? [{ ...block, peer: toRank(block.peer), datatype: type }] : [];
  });
  const blockBytes = blocks.reduce((sum, block) => sum + block.count * block.datatype.size, 0);
  if (!site || !datatype || blocks.length < rawBlocks.length) return undefined;
  if (blocks.length > 0 && blockBytes !== raw.size) return undefined;
  const undividedCount = datatype.size === 0 ? 0 : Math.floor(raw.size / datatype.size);
  const array = metadata.arrays.get(raw.array);
  const access = isOneSidedAccess(site) ? { epoch: raw.sequence, displacement: toTag(raw.tag) } : undefined;
  return {
    process,
    id: raw.id,
    callId: raw.callId,
    ordinal: raw.ordinal,
    site,
    callNumber: raw.callNumber || NaN,
    direction: raw.receive ? 'receive' : 'send',
    time: raw.time,
    communicator: metadata.communicators.get(raw.communicator) ?? null,
    sequence: access ? 0 : raw.sequence,
    peer: toRank(raw.peer),
    tag: access ? null : toTag(raw.tag),
    access,
    operator: metadata.operators.get(raw.op) ?? null,
    inPlace: raw.inPlace !== 0,
    onDevice: raw.onDevice !== 0,
    address: (BigInt(raw.addressHigh) << 32n) | BigInt(raw.addressLow),
    datatype,
    count: blocks.length > 0 ? blocks.reduce((sum, { count }) => sum + count, 0) : undividedCount,
    size: raw.size,
    unmeasured: raw.receive !== 0 && unmeasuredSites(metadata).includes(raw.site),
    capturedSize: raw.capturedSize,
    blocks,
    array,
    dtype: array?.dtype ?? (datatype.kind === 'derived' ? metadata.arrays.dtypeFor(raw.datatype) : undefined),
    [LEADING]: leading,
  };
}

function toRank(peer: number): number | null {
  return peer < 0 ? null : peer;
}
