const CHUNK_BITS = 12;
const CHUNK_ROWS = 1 << CHUNK_BITS;
const FIRST_ROWS = 16;

type Numbers = Float64Array | Int32Array;

/** Millions of rows of numbers. It grows a chunk at a time, so that no step copies much. */
export class Table {
  length = 0;
  private readonly chunks: Numbers[] = [];

  constructor(
    private readonly Chunk: new (length: number) => Numbers,
    private readonly columns: number,
  ) {}

  get(row: number, column: number): number {
    return this.chunks[row >> CHUNK_BITS]?.[(row & (CHUNK_ROWS - 1)) * this.columns + column] ?? NaN;
  }

  push(values: readonly number[]): void {
    const index = this.length >> CHUNK_BITS;
    let at = (this.length++ & (CHUNK_ROWS - 1)) * this.columns;
    let chunk = this.chunks[index];
    if (!chunk || at === chunk.length) {
      // The first chunk starts small, since there are thousands of tables and most stay small.
      const grown = new this.Chunk(
        index > 0 ? CHUNK_ROWS * this.columns : 2 * at || FIRST_ROWS * this.columns,
      );
      grown.set(chunk ?? []);
      chunk = this.chunks[index] = grown;
    }
    for (const value of values) chunk[at++] = value;
  }
}

/**
 * Binary search: the first index below `length` that passes, or `length`. Every index after one that passes must
 * pass too.
 */
export function firstWhere(length: number, passes: (index: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
