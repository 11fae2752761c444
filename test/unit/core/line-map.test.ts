import assert from 'node:assert/strict';
import fc from 'fast-check';
import { hashLines, mapLines } from '../../../extension/core/line-map';

const map = (before, after) =>
  mapLines(hashLines(before.replaceAll(' ', '\n')), hashLines(after.replaceAll(' ', '\n')))
    .map(({ line, state }) => (state === 'same' ? line : `${line}:${state}`))
    .join(' ');

describe('the lines of an edited source', () => {
  it('are found after insertions, edits, removals and moves', () => {
    assert.equal(map('a b c', 'x y a b z c'), '3 4 6');
    assert.equal(map('a b c', 'x a B c'), '2 3:edited 4');
    assert.equal(map('a f(1) c', 'a  x=0 f(2) y c'), '1 4:edited 6');
    assert.equal(map('a f(1) c', 'a   g(1) c'), '1 4:edited 5');
    assert.equal(map('a b c d', 'a c'), '1 2:removed 2 2:removed');
    assert.equal(map('a b c d e', 'c d e a b'), '4 5 1 2 3');
  });

  it('are the same whatever the indentation, line ends and encoding', () => {
    assert.deepEqual(
      hashLines('\uFEFFf(a, b); // Zo\uFFFD\r\n\tg();\r\n\r\n'),
      hashLines('f(a,b); // Zoë\n  g();'),
    );
  });

  it('stay on their text wherever lines are inserted', () => {
    const property = fc.property(fc.array(fc.nat(60), { maxLength: 30 }), (places) => {
      const before = Array.from({ length: 40 }, (_, index) => (index % 3 ? `call(${index});` : '}'));
      const after = [...before];
      places.forEach((place, index) => after.splice(place, 0, index % 2 ? '}' : `added(${index});`));
      const lines = mapLines(hashLines(before.join('\n')), hashLines(after.join('\n')));
      assert.deepEqual(
        lines.map(({ line }) => after[line - 1]),
        before,
      );
    });
    fc.assert(property, { seed: 1 });
  });

  it('are given up on when the file is another one', () => {
    const numbers = (first) => Array.from({ length: 1100 }, (_, index) => first + index);
    assert.equal(mapLines(numbers(0), numbers(5000)), null);
  });
});
