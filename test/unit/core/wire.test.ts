import assert from 'node:assert/strict';
import fc from 'fast-check';
import { fromWire, toWire } from '../../../extension/core/panels/wire';

describe('messages to and from panels', () => {
  it('keep every number, bigint and key through JSON', () => {
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        fc.oneof(fc.double(), fc.constantFrom(NaN, -0, Infinity, -Infinity, null), fc.bigInt(), fc.string()),
        fc.array(tie('value')),
        fc.dictionary(fc.oneof(fc.string(), fc.constant('__proto__')), tie('value'), {
          noNullPrototype: true,
        }),
      ),
    }));
    const survives = (sent) => assert.deepEqual(fromWire(JSON.parse(JSON.stringify(toWire(sent)))), sent);
    fc.assert(fc.property(value, survives), { seed: 1, numRuns: 300 });
  });

  it("carry only a view's own bytes", () => {
    const [bytes, numbers] = toWire([
      Buffer.from([1, 2, 3]).subarray(1),
      Float64Array.of(1, NaN, 3).subarray(1),
    ]);
    assert.deepEqual([bytes, bytes.buffer.byteLength], [Uint8Array.of(2, 3), 2]);
    assert.deepEqual([numbers, numbers.buffer.byteLength], [Float64Array.of(NaN, 3), 16]);
  });

  it('refuse a Map, which would arrive empty', () => {
    assert.throws(() => toWire({ ranks: new Map([[0, 1]]) }), /Map or Set/);
  });

  it('sends fewer typed arrays than the editor can count, and the rest as lists', () => {
    const arrays = Array.from({ length: 400 }, (_, index) =>
      index % 2 ? Float64Array.of(index, NaN, -0) : Uint8Array.of(index),
    );
    const sent = toWire(arrays) as unknown[];
    assert.ok(sent.filter(ArrayBuffer.isView).length < 254);
    const arrived = sent.map((each) => (ArrayBuffer.isView(each) ? each : JSON.parse(JSON.stringify(each))));
    assert.deepEqual(fromWire(arrived), arrays);
  });
});
