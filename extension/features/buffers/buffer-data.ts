/** The bytes of a buffer, wherever they are: all that a table, a plot or an export needs of its source. */
export interface BufferData {
  /** Bytes in the buffer. */
  readonly size: number;
  /** Bytes that can be read, from the start. Less than `size` if the buffer was cut. */
  readonly keptSize: number;
  /**
   * Reads bytes, clipped to those that were kept. Rejects with a `UserError` if they have been evicted.
   * `scratch`, of at least `length` bytes, may be reused for the result.
   */
  read(offset: number, length: number, scratch?: Uint8Array): Promise<Uint8Array>;
}

const MAX_SPAN_BYTES = 1 << 20;

export function dataOf(bytes: Uint8Array, size = bytes.length): BufferData {
  return {
    size,
    keptSize: bytes.length,
    read: (offset, length) => Promise.resolve(bytes.subarray(offset, offset + length)),
  };
}

export function sliceOf(data: BufferData, start: number, length: number): BufferData {
  const clip = (size: number): number => Math.max(0, Math.min(length, size - start));
  const keptSize = clip(data.keptSize);
  return {
    size: clip(data.size),
    keptSize,
    read: (offset, wanted, scratch) =>
      data.read(start + offset, Math.max(0, Math.min(wanted, keptSize - offset)), scratch),
  };
}

/** The `length` bytes at `start` of every `stride`, end to end: one field of each element. */
export function stridedSliceOf(data: BufferData, start: number, length: number, stride: number): BufferData {
  const before = (end: number): number =>
    Math.floor(end / stride) * length + Math.max(0, Math.min(length, (end % stride) - start));
  const sourceOf = (offset: number): number =>
    Math.floor(offset / length) * stride + start + (offset % length);
  const keptSize = before(data.keptSize);
  return {
    size: before(data.size),
    keptSize,
    async read(offset, wanted) {
      const bytes = new Uint8Array(Math.max(0, Math.min(wanted, keptSize - offset)));
      const end = offset + bytes.length;
      for (let next = offset; next < end;) {
        const spanStart = sourceOf(next);
        const spanLength = Math.min(MAX_SPAN_BYTES, sourceOf(end - 1) + 1 - spanStart);
        const span = await data.read(spanStart, spanLength);
        for (const stop = before(spanStart + spanLength); next < stop;) {
          const count = Math.min(length - (next % length), stop - next);
          const from = sourceOf(next) - spanStart;
          bytes.set(span.subarray(from, from + count), next - offset);
          next += count;
        }
      }
      return bytes;
    },
  };
}

/**
 * Reads `count` units of `unit` bytes in chunks of about `chunkBytes`, one chunk ahead of the caller. With
 * `reuseMemory` a chunk is valid only until the next is requested, which saves page faults.
 */
export async function* chunksOf(
  data: BufferData,
  unit: number,
  count: number,
  chunkBytes: number,
  { reuseMemory = false } = {},
): AsyncGenerator<{ first: number; count: number; bytes: Uint8Array }> {
  const step = Math.max(1, Math.floor(chunkBytes / unit));
  const scratches = reuseMemory && count > 2 * step ? [0, 1].map(() => new Uint8Array(step * unit)) : [];
  const read = (first: number): Promise<Uint8Array> => {
    const reading = data.read(
      first * unit,
      Math.min(step, count - first) * unit,
      scratches[(first / step) % 2],
    );
    // The prefetched chunk is never awaited if the caller stops early.
    reading.catch(() => undefined);
    return reading;
  };
  let ahead: Promise<Uint8Array> | undefined;
  for (let first = 0; first < count; first += step) {
    const bytes = await (ahead ?? read(first));
    ahead = first + step < count ? read(first + step) : undefined;
    yield { first, count: Math.min(step, count - first), bytes };
  }
}
