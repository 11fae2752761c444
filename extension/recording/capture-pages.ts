import type { Capture, CaptureBlock } from '../model/capture';
import type { Process } from '../model/job';
import { type RawBlock, type RawCapture, type RawPage, readBlocks, readCaptures } from '../native/reader';
import { toTag } from './calls';
import type { ProcessFacts } from './facts/process-facts';

export interface PagedCapture {
  readonly capture: Capture;
  /** The start of its bytes, or all of them. */
  readonly leadingBytes: Uint8Array;
}

type Owner = { readonly process: Process; readonly facts: ProcessFacts } | undefined;

/** A capture that names an unknown fact is left out, and noted as damage. */
export function readPage(page: RawPage, ownerOf: (process: number) => Owner): PagedCapture[] {
  const blocks = readBlocks(page.blocks);
  let nextBlock = 0;
  let nextByte = 0;
  return readCaptures(page.captures).flatMap((raw) => {
    const ownBlocks = blocks.slice(nextBlock, (nextBlock += raw.blockCount));
    const leadingBytes = page.leadingBytes.subarray(nextByte, (nextByte += raw.leadingSize));
    const owner = ownerOf(raw.process);
    const capture = owner && toCapture(raw, ownBlocks, owner.process, owner.facts);
    if (!capture) owner?.facts.damage.add('a buffer disagrees with its call site or datatype');
    return capture ? [{ capture, leadingBytes }] : [];
  });
}

function toCapture(
  raw: RawCapture,
  rawBlocks: readonly RawBlock[],
  process: Process,
  facts: ProcessFacts,
): Capture | undefined {
  const site = facts.site(raw.site);
  const datatype = facts.datatype(raw.datatype);
  const blocks = rawBlocks.flatMap((block): CaptureBlock[] => {
    const type = facts.datatype(block.datatype);
    return type ? [{ ...block, peer: toRank(block.peer), datatype: type }] : [];
  });
  const blockBytes = blocks.reduce((sum, block) => sum + block.count * block.datatype.size, 0);
  if (!site || !datatype || blocks.length < rawBlocks.length) return undefined;
  if (blocks.length > 0 && blockBytes !== raw.size) return undefined;
  const undividedCount = datatype.size === 0 ? 0 : Math.floor(raw.size / datatype.size);
  return {
    process,
    id: raw.id,
    callId: raw.callId,
    site,
    callNumber: raw.callNumber,
    direction: raw.receive ? 'receive' : 'send',
    time: raw.time,
    communicator: facts.communicators.get(raw.communicator) ?? null,
    sequence: raw.sequence,
    peer: toRank(raw.peer),
    tag: toTag(raw.tag),
    operator: facts.operators.get(raw.operator) ?? null,
    inPlace: raw.inPlace !== 0,
    address: (BigInt(raw.addressHigh) << 32n) | BigInt(raw.addressLow),
    datatype,
    count: blocks.length > 0 ? blocks.reduce((sum, { count }) => sum + count, 0) : undividedCount,
    size: raw.size,
    capturedSize: raw.capturedSize,
    blocks,
  };
}

function toRank(peer: number): number | null {
  return peer < 0 ? null : peer;
}
