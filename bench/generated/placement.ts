/** bench/programs/ring.c runs on this many ranks. */
export const SEED_RANKS = 4;
const [FIRST, COMMON, ODD, LAST] = [0, 1, 2, 3];
const RANKS_PER_NODE = 64;

/** Where the rank that stands out lies in a generated world. */
export function oddRankOf(size: number): number {
  return Math.floor((size * 2) / 3);
}

export function seedOf(rank: number, size: number): number {
  if (rank === 0) return FIRST;
  if (rank === size - 1) return LAST;
  return rank === oddRankOf(size) ? ODD : COMMON;
}

/** One rank of a generated world, and how it differs from the real rank that it copies. */
export class Placement {
  readonly seed: number;

  constructor(
    readonly rank: number,
    readonly size: number,
  ) {
    this.seed = seedOf(rank, size);
  }

  get host(): string {
    return `generated-${Math.floor(this.rank / RANKS_PER_NODE)}`;
  }

  /** Real ranks differ in their addresses, so a reader must gain nothing from alike ones. */
  get addressShift(): bigint {
    return BigInt(this.rank) << 20n;
  }

  /** A neighbour in the ring stays a neighbour. Wildcards and absent peers stay as they are. */
  neighbour(peer: number): number {
    if (peer < 0) return peer;
    const distance = ((peer - this.seed + SEED_RANKS + 1) % SEED_RANKS) - 1;
    return (this.rank + distance + this.size) % this.size;
  }
}
