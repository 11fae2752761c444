import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { objectLines, objectRows } from '../../../extension/features/buffers/pickle/tree';
import { jsonOf, realPickles, unpickle } from '../../support/pickles';
import { MPICH_5 } from '../../support/programs';

/** The pickles that Python makes of some expressions, by protocol 5 unless they call `dumps` themselves. */
function pickled(expressions, setup = '') {
  const script = `from pickle import dumps\nimport numpy as np\n${setup}\nfor value in (${expressions.join(', ')},): print((value if type(value) is bytes else dumps(value, 5)).hex())`;
  const output = execFileSync('/usr/bin/python3', ['-c', script], { encoding: 'utf8', maxBuffer: 1 << 26 });
  return output
    .trim()
    .split('\n')
    .map((hex) => Buffer.from(hex, 'hex'));
}
const written = (text) => Buffer.from(`\x80\x04${text}.`, 'latin1');
const NOT_KEPT = { omitted: 'not kept' };

describe('pickled objects', () => {
  for (const [name, python] of [
    ['NumPy 1', '/usr/bin/python3'],
    ['NumPy 2', MPICH_5.python],
  ]) {
    it(`are what Python pickled, by protocols 2 to 5 and with ${name}`, async () => {
      const cases = realPickles(python);
      assert.ok(cases.length > 200);
      for (const { bytes, expected } of cases) {
        assert.deepEqual(
          jsonOf(await unpickle(bytes)),
          { object: expected },
          bytes.toString('latin1', 0, 300),
        );
      }
    });
  }

  it('are partial wherever they are cut', async () => {
    const setup = 'class A: pass\na = A(); a.x = {"b": (1, "é", 2.5, b"xy"), "c": np.eye(2), "d": {3}}';
    for (const bytes of pickled(['[a, 10**30]', 'dumps([a, 1j], 2)'], setup)) {
      for (let kept = 2; kept < bytes.length; kept++) {
        const object = await unpickle(bytes, kept);
        assert.match(object.partial, /only the start/);
        assert.deepEqual(Object.keys(jsonOf(object)), ['partialObject']);
      }
    }
  });

  it('show what came before a cut', async () => {
    const [list, text, array] = pickled([
      '{"a": 1, "b": list(range(3000))}',
      '{"text": "abcdefgh"}',
      'dumps(np.arange(6).reshape(3, 2), 4)',
    ]);
    const { a, b } = jsonOf(await unpickle(list, 4000)).partialObject;
    assert.ok(b.length > 1000);
    assert.deepEqual([a, b], [1, [...Array(b.length - 1).keys(), NOT_KEPT]]);
    assert.deepEqual(jsonOf(await unpickle(text, text.indexOf('defgh'))).partialObject, {
      text: { class: 'str', start: 'abc', ...NOT_KEPT },
    });
    assert.deepEqual(jsonOf(await unpickle(array, array.length - 25)).partialObject.values, [
      [0, 1],
      [2, NOT_KEPT],
      NOT_KEPT,
    ]);
  });

  it('are a list where each rank has one', async () => {
    const [first, second] = [written('K\x01'), written('\x88')];
    const [bytes, counts] = [Buffer.concat([first, second]), [first.length, second.length]];
    assert.deepEqual(objectLines(await unpickle(bytes, bytes.length, counts), 8), [
      'rank 0: 1',
      'rank 1: True',
    ]);
    assert.deepEqual(jsonOf(await unpickle(bytes, first.length, counts)), { partialObject: [1, NOT_KEPT] });
    assert.equal(await unpickle(bytes, bytes.length, counts.toReversed()), null);
  });

  it('are not seen in other bytes', async () => {
    const others = [
      '',
      '\x80',
      '\x80\x04',
      '\x80\x06N.',
      '\x80\x04N',
      '\x80\x04N.\0',
      '\x80\x04NN.',
      '\x80\x04h\0.',
      '\x80\x04B\xff\xff\xff\xff.',
    ];
    for (const text of others)
      assert.equal(await unpickle(Buffer.from(text, 'latin1')), null, JSON.stringify(text));
    assert.equal(await unpickle(Buffer.from('\x80\x04\0\0\0\0\0\0', 'latin1'), 4), null);
  });

  it('stay within limits where parts are shared, nested or empty without end', async () => {
    const doubled = written(
      `]\x94${Array.from({ length: 100 }, (_, at) => `h${String.fromCharCode(at)}\x86\x94`).join('')}`,
    );
    const [empty] = pickled(['np.zeros((10**12, 0))']);
    for (const [bytes, why] of [
      [doubled, 'too large'],
      [empty, 'too large'],
      [written(`N${'\x85'.repeat(100_000)}`), 'too deep'],
    ]) {
      const object = await unpickle(bytes);
      const text = JSON.stringify(jsonOf(object).partialObject);
      assert.ok(text.includes(why) && text.length < 2 << 20, why);
      assert.ok(objectLines(object, 8).length < 100);
      assert.ok(objectRows(object, new Set()).length <= 101);
    }
    assert.match((await unpickle(written(`${'N0'.repeat(2_000_001)}N`))).partial, /too large to read whole/);
  });

  it('are a tree that groups long lists, and shows control characters as text', async () => {
    const [bytes] = pickled(['{"\\x1b": list(range(250)), "ring": ring}'], 'ring = []; ring.append(ring)');
    const object = await unpickle(bytes);
    const rows = (...toggled) =>
      objectRows(object, new Set(toggled)).map(({ level, name, type }) => `${level} ${name} ${type}`.trim());
    assert.deepEqual(rows('object'), ['1  dict of 2 items']);
    assert.deepEqual(rows('object.0', 'object.0.200+100').slice(1, 6), [
      "2 '\\u001b' list of 250 items",
      '3 [0:100]',
      '3 [100:200]',
      '3 [200:]',
      '4 [200] int',
    ]);
    assert.equal(objectRows(object, new Set()).at(-1).text, '[[...]]');
  });
});
