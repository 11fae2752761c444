import { memoized } from '../core/collections';
import type { Datatype } from '../core/datatype';

/** Bytes `start` up to `end`, from a buffer's address. */
export interface Run {
  readonly start: number;
  readonly end: number;
}

/** Bounds the time that a datatype of very many pieces takes. */
const MAX_STEPS = 1 << 16;

/** The bytes of `count` elements, in the order that MPI packs them. Of very many runs, only the first. */
export function runsOf(datatype: Datatype, count: number): Run[] {
  const runs: { start: number; end: number }[] = [];
  let steps = 0;
  const add = (start: number, size: number): void => {
    const last = runs.at(-1);
    if (last?.end === start) last.end += size;
    else runs.push({ start, end: start + size });
  };
  const walk = (type: Datatype, origin: number, elements: number): void => {
    if (type.size === 0 || elements === 0) return;
    if (type.kind === 'named' ? type.size === type.extent : elements > 1 && isDense(type)) {
      add(origin, elements * type.size);
      return;
    }
    for (let at = origin, left = elements; left > 0 && ++steps < MAX_STEPS; at += type.extent, left--) {
      if (type.kind === 'named') {
        add(at, type.pair?.value.size ?? type.size);
        if (type.pair) add(at + type.pair.indexOffset, type.pair.index.size);
        continue;
      }
      for (let round = 0; round < type.repeat && steps < MAX_STEPS; round++) {
        for (const block of type.blocks) {
          if (++steps >= MAX_STEPS) return;
          walk(block.datatype, at + round * type.stride + block.offset, block.count);
        }
      }
    }
  };
  walk(datatype, 0, count);
  return runs;
}

const isDense = memoized((datatype: Datatype): boolean => {
  const [first] = runsOf(datatype, 1);
  return datatype.size === datatype.extent && first?.start === 0 && first.end === datatype.size;
});

/** The packed form of the runs that lie at `offset` in `memory`, as far as it has them. */
export function pack(memory: Uint8Array, offset: number, runs: readonly Run[]): Uint8Array {
  const pieces: Uint8Array[] = [];
  for (const { start, end } of runs) {
    if (offset + start < 0) break;
    pieces.push(memory.subarray(offset + start, offset + end));
    if (offset + end > memory.length) break;
  }
  const packed = new Uint8Array(pieces.reduce((sum, { length }) => sum + length, 0));
  let at = 0;
  for (const piece of pieces) {
    packed.set(piece, at);
    at += piece.length;
  }
  return packed;
}
