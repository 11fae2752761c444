import { exactParts } from '../../../layout/wide-float';
import { compareReals, isFiniteValue, toDouble, type Real } from './real';
import { Reducer, type ReducerState } from './reducer';

/** Up to this many different values are counted exactly. */
export const EXACT_UNIQUE_LIMIT = 10_000;

const INDEX_BITS = 14;
const REGISTERS = 2 ** INDEX_BITS;
/** HyperLogLog's standard error, as a fraction of the count. */
export const SKETCH_ERROR = 1.04 / Math.sqrt(REGISTERS);
/** Below this, counting the empty registers is the better estimate. */
const LINEAR_COUNTING_LIMIT = 3 * REGISTERS;

type Key = number | string;

/** Equal numbers are one value whatever their type; so are the two zeros, and all NaNs. */
export class UniqueCount extends Reducer<Real, number> {
  readonly kind = 'unique count';
  private seen: Set<Key> | Uint8Array = new Set();

  accept(value: Real): void {
    this.include(keyOf(value));
  }

  get(): number {
    if (this.seen instanceof Set) return this.seen.size;
    let [empty, harmonic] = [0, 0];
    for (const register of this.seen) {
      if (register === 0) empty++;
      harmonic += 2 ** -register;
    }
    const linear = REGISTERS * Math.log(REGISTERS / empty);
    const raw = ((0.7213 / (1 + 1.079 / REGISTERS)) * REGISTERS ** 2) / harmonic;
    return Math.round(linear <= LINEAR_COUNTING_LIMIT ? linear : raw);
  }

  state(): ReducerState {
    const method =
      this.seen instanceof Set ? 'exact' : `estimated, standard error ${(100 * SKETCH_ERROR).toFixed(1)}%`;
    return { unique: String(this.get()), method };
  }

  protected merge({ seen }: this): void {
    if (seen instanceof Set) {
      for (const key of seen) this.include(key);
    } else {
      const registers = this.sketch();
      seen.forEach((register, index) => (registers[index] = Math.max(register, registers[index] ?? 0)));
    }
  }

  private include(key: Key): void {
    if (!(this.seen instanceof Set)) mark(this.seen, key);
    else if (this.seen.add(key).size > EXACT_UNIQUE_LIMIT) this.sketch();
  }

  private sketch(): Uint8Array {
    if (!(this.seen instanceof Set)) return this.seen;
    const registers = new Uint8Array(REGISTERS);
    for (const key of this.seen) mark(registers, key);
    return (this.seen = registers);
  }
}

function keyOf(value: Real): Key {
  if (typeof value === 'number') return value === 0 ? 0 : value;
  let { significand, exponent } = exactParts(value);
  const nearest = typeof value === 'bigint' ? Number(value) : toDouble(value);
  if (isFiniteValue(nearest) && compareReals(nearest, value) === 0) return nearest;
  for (; (significand & 1n) === 0n; exponent++) significand >>= 1n;
  return `${significand}p${exponent}`;
}

const double = new Float64Array(1);
const doubleBytes = new Uint8Array(double.buffer);
const encoder = new TextEncoder();

function mark(registers: Uint8Array, key: Key): void {
  if (typeof key === 'number') double[0] = key;
  const bytes = typeof key === 'number' && !Number.isNaN(key) ? doubleBytes : encoder.encode(String(key));
  const index = hash(bytes, 0x2545f491) >>> (32 - INDEX_BITS);
  registers[index] = Math.max(registers[index] ?? 0, Math.clz32(hash(bytes, 0x6c8e9cf5)) + 1);
}

function hash(bytes: Uint8Array, seed: number): number {
  let state = seed;
  for (const byte of bytes) {
    state = Math.imul(state ^ byte, 0x9e3779b1);
    state ^= state >>> 15;
  }
  state = Math.imul(state, 0x85ebca6b);
  return (state ^ (state >>> 13)) >>> 0;
}
