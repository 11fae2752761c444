import { IN_PROCESS_HEADER } from '../../extension/generated/format';

/** The same seed gives the same choices. */
export class Random {
  constructor(private state) {}

  /** From 0 up to, but without, `bound`. */
  below(bound) {
    this.state = (this.state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) % bound;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  /** Mostly 1 or 2, at times up to 32. */
  few() {
    return 1 + this.below(1 << this.below(6));
  }
}

const EDGES = [0, 1, 2, 3, 4, 7, 8, 10, 15, 16, 22, 24, 31, 32, 42, 52, 53, 63, 64].flatMap((power) =>
  [-8n, -1n, 0n, 1n].map((step) => (1n << BigInt(power)) + step),
);

/** The offsets of the 4-byte words that are in use, or next to one that is. A mapped file is mostly zeros. */
export function wordsInUse(bytes) {
  const offsets = [];
  for (let at = 0; at + 4 <= bytes.length; at += 4) {
    if (at < IN_PROCESS_HEADER.reserved || bytes.readUInt32LE(at) !== 0 || bytes.readUInt32LE(at - 4) !== 0)
      offsets.push(at);
  }
  return offsets;
}

export function mutateBytes(random, original, words = wordsInUse(original)) {
  const bytes = Buffer.from(original);
  if (words.length === 0) return bytes;
  // Headers come first, and decide most.
  const place = () => words[random.below(random.below(4) === 0 ? Math.min(40, words.length) : words.length)];
  const put = (number, at) =>
    Buffer.from(BigUint64Array.of(number).buffer).copy(bytes, at, 0, random.pick([2, 4, 4, 8, 8]));
  const changes = [
    (at) => (bytes[at + random.below(4)] ^= 1 << random.below(8)),
    (at) => put(random.pick(EDGES), at),
    (at) => put(BigInt(bytes.readUInt32LE(at) + random.pick([-16, -8, -2, -1, 1, 2, 8, 16])), at),
    (at, from) => original.copy(bytes, at, from, from + 4 * random.few()),
  ];
  for (let left = random.few(); left > 0; left--) random.pick(changes)(place(), place());
  return random.below(16) === 0 ? bytes.subarray(0, place() + random.below(4)) : bytes;
}

const NUMBERS = [0, 1, 2, 3, -1, -2, 0.5, 255, 65_536, 2 ** 31, 2 ** 32, 2 ** 53 - 1, -(2 ** 53 - 1), 1e308];
const TEXTS = [
  '',
  '0x',
  '0x0',
  '0xffffffffffffffff',
  '-1',
  '__proto__',
  'constructor',
  'a\nb',
  '\ud800',
  '(',
];

/** Mostly keeps a value's type, since what passes the schema gets furthest. */
export function mutateJson(random, original) {
  const root = { value: structuredClone(original) };
  const slots = [];
  const collect = (holder) => {
    for (const [key, value] of Object.entries(holder)) {
      slots.push({ holder, key, value });
      if (value && typeof value === 'object') collect(value);
    }
  };
  collect(root);
  for (let left = 1 + random.below(2); left > 0; left--) {
    const { holder, key, value } = random.pick(slots);
    const alike = () =>
      structuredClone(random.pick(slots.filter((slot) => typeof slot.value === typeof value)).value);
    const choices = {
      number: [() => random.pick(NUMBERS), () => value + random.pick([-1, 1]), alike],
      string: [() => random.pick(TEXTS), () => value.slice(0, random.below(value.length + 1)), alike],
      boolean: [() => !value],
      object: Array.isArray(value) ? [() => [], () => value.slice(1), () => [...value, ...value]] : [alike],
    }[typeof value];
    holder[key] =
      random.below(6) === 0 ? random.pick([undefined, null, [], {}, 7, 'x']) : random.pick(choices)();
  }
  return root.value;
}

/** Of a file with one JSON value a line. */
export function mutateLines(random, original) {
  const lines = [...original];
  // Rare kinds get as much attention as common ones.
  const kindOf = (line) => /^[^,]*/.exec(line)[0];
  const kinds = [...new Set(original.map(kindOf))];
  for (let left = 1 + random.below(3); left > 0; left--) {
    const kind = random.pick(kinds);
    const at = random.pick([...original.keys()].filter((index) => kindOf(original[index]) === kind));
    const choice = random.below(12);
    if (choice === 0) lines[at] = random.pick(original);
    else if (choice === 1) lines[at] = original[at].slice(0, random.below(original[at].length));
    else lines[at] = JSON.stringify(mutateJson(random, JSON.parse(original[at])));
  }
  return lines;
}
