import type { BufferData } from './buffer-data';

/** Sorted rows lie all over the buffer, so each batch costs a pass over it. Batches are therefore large. */
const BATCH_ROWS = 2 ** 20;
const BATCH_BYTES = 32 << 20;
const READ_BYTES = 1 << 20;

/** The rows of `extent` bytes that have these numbers, end to end. It is quick to read from start to end. */
export function pickedData(data: BufferData, extent: number, rowNumbers: Uint32Array): BufferData {
  const size = rowNumbers.length * extent;
  const rows = Math.max(1, Math.min(BATCH_ROWS, Math.floor(BATCH_BYTES / extent)));
  let held: { index: number; bytes: Promise<Uint8Array> } | undefined;
  const batch = (index: number): Promise<Uint8Array> => {
    if (held?.index !== index)
      held = { index, bytes: gather(data, extent, rowNumbers.subarray(index * rows, (index + 1) * rows)) };
    return held.bytes;
  };
  return {
    size,
    keptSize: size,
    async read(offset, wanted) {
      const bytes = new Uint8Array(Math.max(0, Math.min(wanted, size - offset)));
      for (let done = 0; done < bytes.length;) {
        const start = (offset + done) % (rows * extent);
        const source = await batch(Math.floor((offset + done) / (rows * extent)));
        const piece = source.subarray(start, start + bytes.length - done);
        bytes.set(piece, done);
        done += piece.length;
      }
      return bytes;
    },
  };
}

async function gather(data: BufferData, extent: number, rowNumbers: Uint32Array): Promise<Uint8Array> {
  const bytes = new Uint8Array(rowNumbers.length * extent);
  // A row's number and its place fit in one double, and doubles sort fast.
  const keys = Float64Array.from(rowNumbers, (row, place) => row * BATCH_ROWS + place).sort();
  let read: Uint8Array = new Uint8Array();
  let readAt = 0;
  for (const key of keys) {
    const start = Math.floor(key / BATCH_ROWS) * extent;
    if (start + extent > readAt + read.length)
      [read, readAt] = [await data.read(start, Math.max(extent, READ_BYTES)), start];
    bytes.set(read.subarray(start - readAt, start - readAt + extent), (key % BATCH_ROWS) * extent);
  }
  return bytes;
}
