import assert from 'node:assert/strict';
import { objectLines, objectRows } from '../../extension/features/buffers/pickle/tree';
import { jsonOf, realPickles, unpickle } from '../support/pickles';

/** Changes real pickles, and shows whatever is still one in every way. */
export function fuzzPickles() {
  const seeds = realPickles()
    .map(({ bytes }) => bytes)
    .filter(({ length }) => length < 2000);
  return async (random) => {
    let bytes = Buffer.from(random.pick(seeds));
    const place = () => 2 + random.below(Math.max(1, bytes.length - 2));
    const changes = [
      (at) => (bytes[at] = random.below(256)),
      (at) => (bytes[at] += random.pick([-1, 1])),
      (at) => (bytes = Buffer.concat([bytes.subarray(0, at), bytes.subarray(at + random.few())])),
      (at, from, other = random.pick(seeds)) =>
        (bytes = Buffer.concat([
          bytes.subarray(0, at),
          other.subarray(from, from + random.few()),
          bytes.subarray(at),
        ])),
    ];
    for (let left = 1 + random.below(2); left > 0; left--) random.pick(changes)(place(), place());
    const kept = random.below(2) === 0 ? bytes.length : place();
    const pickled = await unpickle(bytes, kept);
    if (!pickled) return;
    const json = jsonOf(pickled);
    if (kept < bytes.length) assert.deepEqual(Object.keys(json), ['partialObject']);
    const toggled = new Set();
    for (let level = 0; level < 3; level++) {
      for (const { id, expanded } of objectRows(pickled, toggled)) if (expanded === false) toggled.add(id);
    }
    for (const line of objectLines(pickled, 8)) assert.doesNotMatch(line, /[^\P{Cc}\t]/u);
  };
}
