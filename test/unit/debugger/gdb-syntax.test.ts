import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parseHitCondition } from '../../../extension/features/debugger/io/hit-condition';
import { parseRecord, quote } from '../../../extension/features/debugger/io/mi/syntax';

describe('gdb’s machine interface', () => {
  it('quotes any text as one string on one line', () => {
    const texts = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.string({ unit: fc.constantFrom(...'"\\\n\r01 ') }),
    );
    const roundTrip = (text) => {
      const bytes = Buffer.from(quote(text)).toString('latin1');
      assert.doesNotMatch(bytes, /[\n\r]/);
      assert.deepEqual(parseRecord(`~${bytes}`), { kind: 'console', text });
    };
    fc.assert(fc.property(texts, roundTrip), { seed: 7 });
  });

  it('reads nested results, and octal escapes as UTF-8', () => {
    assert.deepEqual(parseRecord('12^done,stack=[frame={file="\\303\\251}.c"},frame={}],ids=["1","2"]'), {
      kind: 'result',
      token: 12,
      name: 'done',
      fields: { stack: [{ file: 'é}.c' }, {}], ids: ['1', '2'] },
    });
  });
});

describe('hit counts', () => {
  it('choose which hits stop a rank', () => {
    const chosen = (text) => [1, 2, 3, 4, 5, 6].filter(parseHitCondition(text));
    assert.deepEqual(['5', '>= 5', '% 3', '<2'].map(chosen), [[5], [5, 6], [3, 6], [1]]);
    for (const text of ['=> 2', '0', '% 0'])
      assert.throws(() => parseHitCondition(text), /is not a hit count/);
  });
});
