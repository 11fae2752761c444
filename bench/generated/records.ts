// Rewrites the binary files of a real process for another rank.
import {
  WAIT_FLAGS,
  IN_BLOCK,
  IN_BUFFER,
  IN_CALL,
  IN_CALL_RECORD,
  IN_CAPTURE_RECORD,
  IN_CHANNEL,
  IN_COUNTER,
  IN_WAIT_CONDITION,
  IN_LISTED_REQUEST,
  IN_PATTERN_RECORD,
  IN_RECENT_CAPTURE,
  IN_RECORD_HEADER,
  IN_EVENT_RECORD,
  IN_EVENT_SIDE,
  IN_THREAD_FILE,
  IN_THREAD_HEADER,
  RECORD_KIND,
  SIZE_OF_BLOCK,
  SIZE_OF_CALL,
  SIZE_OF_CAPTURE_RECORD,
  SIZE_OF_CHANNEL,
  SIZE_OF_COUNTER,
  SIZE_OF_LISTED_REQUEST,
  SIZE_OF_RECENT_CAPTURE,
  SIZE_OF_EVENT_RECORD,
  SIZE_OF_THREAD_FILE,
  EVENT_KIND,
} from '../../extension/generated/format';
import { type Placement, SEED_RANKS, seedOf } from './placement';

const EVENT_SIDES = [IN_EVENT_RECORD.send, IN_EVENT_RECORD.receive];

function movePeer(bytes: Buffer, at: number, place: Placement): void {
  bytes.writeInt32LE(place.neighbour(bytes.readInt32LE(at)), at);
}

/** The only root is rank 0, which stays where it is. */
function moveCall(bytes: Buffer, at: number, place: Placement): void {
  const isUsed = bytes.readUInt32LE(at + IN_CALL.id) !== 0;
  if (isUsed && bytes.readUInt32LE(at + IN_CALL.sequence) === 0) movePeer(bytes, at + IN_CALL.peer, place);
}

function moveWaitCondition(bytes: Buffer, at: number, place: Placement): void {
  if (bytes.readUInt32LE(at + IN_WAIT_CONDITION.flags) & WAIT_FLAGS.receives)
    movePeer(bytes, at + IN_WAIT_CONDITION.source, place);
}

function moveBuffer(bytes: Buffer, at: number, place: Placement): void {
  const address = bytes.readBigUInt64LE(at + IN_BUFFER.address);
  if (address !== 0n) bytes.writeBigUInt64LE(address + place.addressShift, at + IN_BUFFER.address);
}

function moveEvent(bytes: Buffer, at: number, place: Placement): void {
  if (bytes.readUInt16LE(at + IN_EVENT_RECORD.kind) === EVENT_KIND.collective) return;
  for (const side of EVENT_SIDES) movePeer(bytes, at + side + IN_EVENT_SIDE.peer, place);
}

export function moveThread(seed: Buffer, place: Placement, isRooted: (site: number) => boolean): Buffer {
  const end = SIZE_OF_THREAD_FILE + seed.readUInt32LE(IN_THREAD_HEADER.counters) * SIZE_OF_COUNTER;
  const bytes = Buffer.from(seed.subarray(0, end));
  moveWaitCondition(bytes, IN_THREAD_HEADER.waitCondition, place);
  for (let at = IN_THREAD_FILE.recentCalls; at < IN_THREAD_FILE.recentCaptures; at += SIZE_OF_CALL)
    moveCall(bytes, at, place);
  for (let at = IN_THREAD_FILE.recentCaptures; at < SIZE_OF_THREAD_FILE; at += SIZE_OF_RECENT_CAPTURE) {
    moveCall(bytes, at + IN_RECENT_CAPTURE.call, place);
    moveBuffer(bytes, at + IN_RECENT_CAPTURE.buffer, place);
  }
  for (let at = SIZE_OF_THREAD_FILE; at < end; at += SIZE_OF_COUNTER) {
    if (!isRooted(bytes.readUInt32LE(at + IN_COUNTER.site))) movePeer(bytes, at + IN_COUNTER.peer, place);
  }
  return bytes;
}

export function moveChannels(seed: Buffer, place: Placement): Buffer {
  const bytes = Buffer.from(seed);
  for (let at = 0; at + SIZE_OF_CHANNEL <= bytes.length; at += SIZE_OF_CHANNEL) {
    if (bytes.readUInt32LE(at + IN_CHANNEL.communicator) !== 0) movePeer(bytes, at + IN_CHANNEL.peer, place);
  }
  return bytes;
}

export function moveRequests(seed: Buffer, place: Placement): Buffer {
  const bytes = Buffer.from(seed);
  for (let at = 0; at + SIZE_OF_LISTED_REQUEST <= bytes.length; at += SIZE_OF_LISTED_REQUEST) {
    moveCall(bytes, at + IN_LISTED_REQUEST.start, place);
    moveWaitCondition(bytes, at + IN_LISTED_REQUEST.waitCondition, place);
  }
  return bytes;
}

export function moveHistory(seed: Buffer, place: Placement): Buffer {
  const bytes = Buffer.from(seed);
  const pieces: Buffer[] = [];
  let copied = 0;
  // Widening moves a repeated call away from the record that it refers to.
  let growth = 0;
  const growthAt = new Map<number, number>();
  for (let at = 0; at < bytes.length; at += bytes.readUInt32LE(at + IN_RECORD_HEADER.size)) {
    const kind = bytes.readUInt32LE(at + IN_RECORD_HEADER.kind);
    if (kind === RECORD_KIND.call || kind === RECORD_KIND.capture)
      moveCall(bytes, at + IN_CALL_RECORD.call, place);
    if (kind === RECORD_KIND.capture) moveBuffer(bytes, at + IN_CAPTURE_RECORD.buffer, place);
    if (kind === RECORD_KIND.event) moveEvent(bytes, at, place);
    if (kind === RECORD_KIND.pattern) {
      moveCall(bytes, at + IN_PATTERN_RECORD.call, place);
      for (const side of [IN_PATTERN_RECORD.send, IN_PATTERN_RECORD.receive])
        moveBuffer(bytes, at + side, place);
      moveEvent(bytes, at + IN_PATTERN_RECORD.posted, place);
    }
    const blocks = bytes.readUInt32LE(at + IN_RECORD_HEADER.blocks);
    growthAt.set(at, growth);
    if (kind === RECORD_KIND.entry || kind === RECORD_KIND.exit)
      bytes.writeUInt32LE(blocks + growth - (growthAt.get(at - blocks) ?? 0), at + IN_RECORD_HEADER.blocks);
    if (blocks !== SEED_RANKS) continue;
    const record = bytes.subarray(at, at + bytes.readUInt32LE(at + IN_RECORD_HEADER.size));
    const wide = (kind === RECORD_KIND.event ? widenEvent : widenCapture)(record, place.size);
    pieces.push(bytes.subarray(copied, at), wide);
    growth += wide.length - record.length;
    copied = at + record.length;
  }
  return Buffer.concat([...pieces, bytes.subarray(copied)]);
}

/** One block for each rank, from those of the seed ranks, which are equal in size. */
function widenBlocks(seed: Buffer, size: number): Buffer {
  const blocks = Buffer.alloc(size * SIZE_OF_BLOCK);
  const stride = seed.readBigInt64LE(SIZE_OF_BLOCK + IN_BLOCK.displacement);
  for (let rank = 0; rank < size; rank++) {
    const at = rank * SIZE_OF_BLOCK;
    seed.copy(blocks, at, 0, SIZE_OF_BLOCK);
    blocks.writeBigInt64LE(BigInt(rank) * stride, at + IN_BLOCK.displacement);
    blocks.writeInt32LE(rank, at + IN_BLOCK.peer);
  }
  return blocks;
}

function joinRecord(parts: readonly Buffer[], blocks: number): Buffer {
  const record = Buffer.concat(parts);
  record.writeUInt32LE(record.length, IN_RECORD_HEADER.size);
  record.writeUInt32LE(blocks, IN_RECORD_HEADER.blocks);
  return record;
}

function widenEvent(seed: Buffer, size: number): Buffer {
  const event = joinRecord(
    [seed.subarray(0, SIZE_OF_EVENT_RECORD), widenBlocks(seed.subarray(SIZE_OF_EVENT_RECORD), size)],
    size,
  );
  for (const side of EVENT_SIDES) {
    if (event.readUInt32LE(side + IN_EVENT_SIDE.blocks) > 0)
      event.writeUInt32LE(size, side + IN_EVENT_SIDE.blocks);
  }
  return event;
}

function widenCapture(seed: Buffer, size: number): Buffer {
  const data = seed.subarray(SIZE_OF_CAPTURE_RECORD + SEED_RANKS * SIZE_OF_BLOCK);
  const each = data.length / SEED_RANKS;
  const parts = Array.from({ length: size }, (_, rank) =>
    data.subarray(seedOf(rank, size) * each).subarray(0, each),
  );
  const blocks = widenBlocks(seed.subarray(SIZE_OF_CAPTURE_RECORD), size);
  const capture = joinRecord([seed.subarray(0, SIZE_OF_CAPTURE_RECORD), blocks, ...parts], size);
  for (const field of [IN_BUFFER.size, IN_BUFFER.captured])
    capture.writeUInt32LE(size * each, IN_CAPTURE_RECORD.buffer + field);
  return capture;
}
