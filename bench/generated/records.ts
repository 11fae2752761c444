// Rewrites the binary files of a real process for another rank. The offsets are those of native/format.
import { type Placement, SEED_RANKS, seedOf } from './placement';

const CALL = { bytes: 64, sequence: 32, peer: 48 };
const DEMAND = { source: 16, flags: 24, receives: 2 };
const BUFFER = { size: 8, captured: 16 };
const BLOCK = { bytes: 24, peer: 20 };
const RECORD = { headerBytes: 16, kind: 8, blocks: 12, call: 1, capture: 2, step: 3 };
const CAPTURE = { bytes: 112, buffer: RECORD.headerBytes + CALL.bytes };
const STEP = { bytes: 120, kind: 40, collective: 2, sides: [48, 72], peer: 12, blocks: 20 };
const THREAD = { counters: 40, demand: 48, calls: 128, captures: 16_512, captureBytes: 160, bytes: 36_992 };
const COUNTER = { bytes: 48, peer: 4 };
const CHANNEL = { bytes: 32, peer: 4 };
const REQUEST_BYTES = 96;

function movePeer(bytes: Buffer, at: number, place: Placement): void {
  bytes.writeInt32LE(place.neighbour(bytes.readInt32LE(at)), at);
}

/** The only root is rank 0, which stays where it is. */
function moveCall(bytes: Buffer, at: number, place: Placement): void {
  const isUsed = bytes.readUInt32LE(at) !== 0;
  if (isUsed && bytes.readUInt32LE(at + CALL.sequence) === 0) movePeer(bytes, at + CALL.peer, place);
}

function moveDemand(bytes: Buffer, at: number, place: Placement): void {
  if (bytes.readUInt32LE(at + DEMAND.flags) & DEMAND.receives) movePeer(bytes, at + DEMAND.source, place);
}

function moveBuffer(bytes: Buffer, at: number, place: Placement): void {
  const address = bytes.readBigUInt64LE(at);
  if (address !== 0n) bytes.writeBigUInt64LE(address + place.addressShift, at);
}

export function moveThread(seed: Buffer, place: Placement, isRooted: (site: number) => boolean): Buffer {
  const end = THREAD.bytes + seed.readUInt32LE(THREAD.counters) * COUNTER.bytes;
  const bytes = Buffer.from(seed.subarray(0, end));
  moveDemand(bytes, THREAD.demand, place);
  for (let at = THREAD.calls; at < THREAD.captures; at += CALL.bytes) moveCall(bytes, at, place);
  for (let at = THREAD.captures; at < THREAD.bytes; at += THREAD.captureBytes) {
    moveCall(bytes, at, place);
    moveBuffer(bytes, at + CALL.bytes, place);
  }
  for (let at = THREAD.bytes; at < end; at += COUNTER.bytes) {
    if (!isRooted(bytes.readUInt32LE(at))) movePeer(bytes, at + COUNTER.peer, place);
  }
  return bytes;
}

export function moveChannels(seed: Buffer, place: Placement): Buffer {
  const bytes = Buffer.from(seed);
  for (let at = 0; at + CHANNEL.bytes <= bytes.length; at += CHANNEL.bytes) {
    if (bytes.readUInt32LE(at) !== 0) movePeer(bytes, at + CHANNEL.peer, place);
  }
  return bytes;
}

export function moveRequests(seed: Buffer, place: Placement): Buffer {
  const bytes = Buffer.from(seed);
  for (let at = 0; at + REQUEST_BYTES <= bytes.length; at += REQUEST_BYTES) {
    moveCall(bytes, at, place);
    moveDemand(bytes, at + CALL.bytes, place);
  }
  return bytes;
}

export function moveHistory(seed: Buffer, place: Placement): Buffer {
  const bytes = Buffer.from(seed);
  const pieces: Buffer[] = [];
  let copied = 0;
  for (let at = 0; at < bytes.length; at += bytes.readUInt32LE(at)) {
    const kind = bytes.readUInt32LE(at + RECORD.kind);
    if (kind === RECORD.call || kind === RECORD.capture) moveCall(bytes, at + RECORD.headerBytes, place);
    if (kind === RECORD.capture) moveBuffer(bytes, at + CAPTURE.buffer, place);
    if (kind === RECORD.step && bytes.readUInt16LE(at + STEP.kind) !== STEP.collective) {
      for (const side of STEP.sides) movePeer(bytes, at + side + STEP.peer, place);
    }
    if (bytes.readUInt32LE(at + RECORD.blocks) !== SEED_RANKS) continue;
    const record = bytes.subarray(at, at + bytes.readUInt32LE(at));
    const widen = kind === RECORD.step ? widenStep : widenCapture;
    pieces.push(bytes.subarray(copied, at), widen(record, place.size));
    copied = at + record.length;
  }
  return Buffer.concat([...pieces, bytes.subarray(copied)]);
}

/** One block for each rank, from those of the seed ranks, which are equal in size. */
function widenBlocks(seed: Buffer, size: number): Buffer {
  const blocks = Buffer.alloc(size * BLOCK.bytes);
  const stride = seed.readBigInt64LE(BLOCK.bytes);
  for (let rank = 0; rank < size; rank++) {
    const at = rank * BLOCK.bytes;
    seed.copy(blocks, at, 0, BLOCK.bytes);
    blocks.writeBigInt64LE(BigInt(rank) * stride, at);
    blocks.writeInt32LE(rank, at + BLOCK.peer);
  }
  return blocks;
}

function joinRecord(parts: readonly Buffer[], blocks: number): Buffer {
  const record = Buffer.concat(parts);
  record.writeUInt32LE(record.length, 0);
  record.writeUInt32LE(blocks, RECORD.blocks);
  return record;
}

function widenStep(seed: Buffer, size: number): Buffer {
  const step = joinRecord([seed.subarray(0, STEP.bytes), widenBlocks(seed.subarray(STEP.bytes), size)], size);
  for (const side of STEP.sides) {
    if (step.readUInt32LE(side + STEP.blocks) > 0) step.writeUInt32LE(size, side + STEP.blocks);
  }
  return step;
}

function widenCapture(seed: Buffer, size: number): Buffer {
  const data = seed.subarray(CAPTURE.bytes + SEED_RANKS * BLOCK.bytes);
  const each = data.length / SEED_RANKS;
  const parts = Array.from({ length: size }, (_, rank) =>
    data.subarray(seedOf(rank, size) * each).subarray(0, each),
  );
  const blocks = widenBlocks(seed.subarray(CAPTURE.bytes), size);
  const capture = joinRecord([seed.subarray(0, CAPTURE.bytes), blocks, ...parts], size);
  for (const field of [BUFFER.size, BUFFER.captured])
    capture.writeUInt32LE(size * each, CAPTURE.buffer + field);
  return capture;
}
