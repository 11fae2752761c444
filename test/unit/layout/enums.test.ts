import assert from 'node:assert/strict';
import { selectRows } from '../../../extension/features/buffers/io/scans';
import { fillElements } from '../../../extension/features/opencl/kernel/fill';
import { parseType } from '../../../extension/layout/declarations/parse-type';
import { formatElement, formatScalar } from '../../../extension/layout/format';
import { parseScalar } from '../../../extension/layout/parse-scalar';
import { viewOf } from '../../../extension/layout/scalars';
import { tableWith } from '../../support/layouts';

const structIn = (text, dialect = 'c') => parseType(text, dialect).find(({ name }) => name === 's');
const scalarIn = (body) => structIn(`struct s { enum ${body} field; };`).fields[0].layout;
const names = (body, values) => values.map((value) => formatScalar(value, scalarIn(body)));

describe('enums', () => {
  it('gives the first name of a value, and the number of one that has none', () => {
    assert.deepEqual(names('{ A, B, ALIAS = 1, LOW = -5 }', [0, 1, -5, 9]), ['A', 'B', 'LOW', '9']);
    assert.deepEqual(names('{ TOP = 0x8000000000000000 }', [1n << 63n, 1n]), ['TOP', '1']);
    assert.deepEqual(names('e : char { X = 65 }', [65, 66]), ['X', '66']);
  });

  it('combines flags, but not values that only count up', () => {
    const flags = '{ NONE, R = 1, W = 2, X = 4, ALL = 7, BIG = 256 }';
    assert.deepEqual(names(flags, [0, 5, 7, 257 + 32, 32]), ['NONE', 'R | X', 'ALL', 'R | BIG | 0x20', '32']);
    assert.deepEqual(names('{ A, B, C }', [3]), ['3']);
    assert.deepEqual(names('{ A = 1, B, C, D }', [5, 6]), ['5', '6']);
    assert.deepEqual(names('{ A = 1, B = 2, C = 10, D = 20 }', [3]), ['3']);
  });

  it('names a bit field, which some values may not fit', () => {
    const layout = structIn('enum e { COUNT = 4, A = 0, B, C, D }; struct s { enum e low : 2, high : 2; };');
    assert.equal(formatElement(layout, viewOf(Uint8Array.of(0b1100, 0, 0, 0))), '{low: A, high: D}');
  });

  it('takes a name wherever a value is typed', () => {
    assert.equal(parseScalar('R | X', scalarIn('{ R = 1, W = 2, X = 4 }')), 5n);
    const layout = structIn(
      'typedef enum { R = 1, W = 2, X = 4 } mode; struct s { mode m; int n; };',
      'opencl',
    );
    assert.equal(
      formatElement(layout, viewOf(fillElements(layout, 1, { value: 'W | X, 3' }))),
      '{m: W | X, n: 3}',
    );
  });

  it("filters by name and by bits, with each field's own names", async () => {
    const layout = structIn(`enum class state { Idle, Busy }; enum class door { Busy = 7 };
      enum bits { R = 1, W = 2, TOP = 0x8000000000000000 };
      struct s { door d; state st; bits b; double x; };`);
    const table = tableWith(layout, [
      { d: 7, st: 0, b: 1n, x: NaN },
      { d: 1, st: 1, b: 3n, x: 1 },
      { d: 7, st: 1, b: (1n << 63n) + 2n, x: 1e300 },
    ]);
    const rows = async (filter) => [...(await selectRows(table, { filter, sort: null })).rows];
    assert.deepEqual(await rows('st == Busy'), [1, 2]);
    assert.deepEqual(await rows('door::Busy == d'), [0, 2]);
    assert.deepEqual(await rows('b & W'), [1, 2]);
    assert.deepEqual(await rows('(b & (R | TOP)) == TOP'), [2]);
    assert.deepEqual(await rows('(x & 1) == 1'), [1]);
    await assert.rejects(rows('st == Bussy'), /"Bussy" is neither a field nor a value.*Idle, Busy/s);
    await assert.rejects(rows('b & W != 0'), /a comparison binds before &/);
  });
});
