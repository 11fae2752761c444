import assert from 'node:assert/strict';
import fc from 'fast-check';
import { arrayOf, complexOf, scalarOf, structOf } from '../../../extension/core/layout';
import { operandOf, operationFor } from '../../../extension/features/reductions/reducers/operations';
import { viewOf } from '../../../extension/layout/scalars';
import { decode } from '../../../extension/layout/values';
import { assertSplitsAgree, fold, SEEDED } from '../../support/reducers';

const [INT8, UINT8] = [scalarOf('signed', 1), scalarOf('unsigned', 1)];
const [INT, UINT64] = [scalarOf('signed', 4), scalarOf('unsigned', 8)];
const [FLOAT, DOUBLE, LONG_DOUBLE] = [scalarOf('float', 4), scalarOf('float', 8), scalarOf('x87', 16)];
const [BOOL, BYTE] = [scalarOf('bool', 1), scalarOf('byte', 1)];
const pairOf = (value, index) =>
  structOf(
    '',
    [
      { name: 'value', offset: 0, layout: value },
      { name: 'index', offset: value.size, layout: index },
    ],
    undefined,
    'pair',
  );
const DOUBLE_INT = pairOf(DOUBLE, INT);

const reduce = (operator, type, values) => fold(operationFor(operator, type), values);
const judge = (operator, type, values, result) => reduce(operator, type, values).judge(result);

describe('MPI operators', () => {
  const integers = [INT8, UINT8, INT, UINT64];
  const floats = [scalarOf('float', 2), FLOAT, DOUBLE, LONG_DOUBLE, scalarOf('float', 16)];
  const allowed = [
    [
      ['SUM', 'PROD'],
      [...integers, ...floats, complexOf(FLOAT)],
    ],
    [
      ['MIN', 'MAX'],
      [...integers, ...floats],
    ],
    [
      ['LAND', 'LOR', 'LXOR'],
      [...integers, BOOL],
    ],
    [
      ['BAND', 'BOR', 'BXOR'],
      [...integers, BYTE],
    ],
    [
      ['MINLOC', 'MAXLOC'],
      [DOUBLE_INT, pairOf(INT8, INT), pairOf(FLOAT, FLOAT)],
    ],
  ];
  const valuesOf = (type) =>
    fc.uint8Array({ minLength: type.size, maxLength: type.size }).map((bytes) => decode(type, viewOf(bytes)));

  for (const [names, types] of allowed) {
    for (const name of names) {
      it(`MPI_${name}: any split, combined, equals one pass`, () => {
        for (const type of types) {
          assertSplitsAgree(
            operationFor(`MPI_${name}`, type),
            fc.array(valuesOf(type), { maxLength: 7 }),
            30,
          );
        }
      });
    }
  }

  it('exist only where MPI defines them', () => {
    for (const [operator, type] of [
      ['MPI_SUM', BOOL],
      ['MPI_SUM', BYTE],
      ['MPI_MAX', complexOf(FLOAT)],
      ['MPI_BAND', DOUBLE],
      ['MPI_MINLOC', DOUBLE],
      ['MPI_MIN', DOUBLE_INT],
      ['MPI_REPLACE', INT],
      ['constructor', INT],
    ]) {
      assert.equal(operationFor(operator, type), null, operator);
    }
  });

  it('work on the one type that a derived type repeats', () => {
    const field = (name, layout) => ({ name, offset: 0, layout });
    assert.equal(operandOf(structOf('', [field('a', INT), field('b', arrayOf(INT, 3))])), INT);
    assert.equal(operandOf(structOf('', [field('a', INT), field('b', FLOAT)])), null);
  });

  it('refuse to combine across operators or types', () => {
    const combine = () => reduce('MPI_SUM', INT, []).combine(reduce('MPI_SUM', FLOAT, []));
    assert.throws(combine, /"MPI_SUM on signed32".*"MPI_SUM on float32"/);
  });

  it('give a tie to the lowest index, wherever it stands', () => {
    const pairs = [
      [4, 0],
      [1.5, 9],
      [4, -1],
      [1.5, 3],
    ].map(([value, index]) => ({ value, index }));
    const [least, greatest] = ['MPI_MINLOC', 'MPI_MAXLOC'].map((name) => reduce(name, DOUBLE_INT, pairs));
    assert.deepEqual([least.get(), least.winner()], [{ value: 1.5, index: 3 }, 3]);
    assert.deepEqual([greatest.get(), greatest.winner()], [{ value: 4, index: -1 }, 2]);
    assert.equal(least.judge({ value: 1.5, index: 9 }), 'wrong');
  });

  it('compare unsigned values as unsigned', () => {
    const largest = reduce('MPI_MAX', UINT64, [0n, 2n ** 64n - 1n]);
    assert.deepEqual([largest.get(), largest.judge(0n)], [2n ** 64n - 1n, 'wrong']);
  });

  it('tell wrapping from saturation and from a wrong result', () => {
    const sum = reduce('MPI_SUM', UINT8, [200, 200]);
    assert.deepEqual([sum.get(), sum.outOfRange()], [144, '400']);
    assert.deepEqual(
      [144, 255, 7].map((result) => sum.judge(result)),
      ['wrapped', 'saturated', 'wrong'],
    );
    assert.equal(judge('MPI_SUM', INT8, [100, 100, -100], 100), 'right');
    assert.equal(judge('MPI_SUM', INT8, [100, 100, -100], 27), 'saturated');
    assert.equal(judge('MPI_SUM', INT8, [50, 50, -50], 27), 'wrong');
    assert.equal(judge('MPI_PROD', INT, [65536, 65536], 0), 'wrapped');
    assert.equal(judge('MPI_PROD', INT, [65536, 65536, 0], 0), 'right');
    const long = reduce('MPI_PROD', UINT64, Array(100).fill(10n ** 18n + 1n));
    assert.deepEqual(
      [long.get(), long.outOfRange()],
      [(10n ** 18n + 1n) ** 100n % 2n ** 64n, 'about 1e+1800'],
    );
  });

  it('judge logical results by truth alone', () => {
    assert.deepEqual(
      [5, 1, 0].map((result) => judge('MPI_LAND', INT, [5, 2], result)),
      ['right', 'right', 'wrong'],
    );
    assert.equal(reduce('MPI_LXOR', INT, [5, 2, 0, -1]).get(), 1);
    assert.equal(reduce('MPI_LOR', BOOL, [false, false]).get(), false);
  });
});

describe('floating-point operators', () => {
  it('round the exact sum once, to even', () => {
    assert.equal(reduce('MPI_SUM', DOUBLE, [1e16, 1, 1, -1e16]).get(), 2);
    assert.equal(reduce('MPI_SUM', FLOAT, [2 ** 24, 1]).get(), 2 ** 24);
    assert.equal(reduce('MPI_SUM', FLOAT, [2 ** 24, 1, 2 ** -100]).get(), 2 ** 24 + 2);
    assert.equal(String(reduce('MPI_SUM', LONG_DOUBLE, [1, 2 ** -63]).get()), '1.0000000000000000001');
  });

  it('agree with the hardware on every pair, subnormals and signed zeros included', () => {
    const agree = (type, values, round) =>
      fc.property(values, values, (a, b) => {
        assert.equal(reduce('MPI_SUM', type, [a, b]).get(), round(a + b));
        assert.equal(reduce('MPI_PROD', type, [a, b]).get(), round(a * b));
      });
    const examples = [
      [-0, -0],
      [0, -0],
      [-0, 3],
      [Infinity, 0],
      [Infinity, -Infinity],
    ];
    fc.assert(agree(DOUBLE, fc.double(), Number), { ...SEEDED, numRuns: 1500, examples });
    fc.assert(agree(FLOAT, fc.float(), Math.fround), { ...SEEDED, numRuns: 1500, examples });
  });

  it('measure the error and the cancellation', () => {
    const { ulps, digitsCancelled } = reduce('MPI_SUM', DOUBLE, [499.5, 1, -499.5]).accuracy(
      1 + 3 * 2 ** -52,
    );
    assert.equal(ulps, 3);
    assert.ok(Math.abs(digitsCancelled - 3) < 1e-9);
  });

  const flush = (value) => (Math.abs(value) < 2 ** -126 ? 0 : Math.fround(value));
  const complexProduct = (round) => (a, b) => ({
    real: round(round(a.real * b.real) - round(a.imag * b.imag)),
    imag: round(round(a.real * b.imag) + round(a.imag * b.real)),
  });
  const single = fc.oneof(
    fc.float(),
    fc.integer().map((value) => Math.fround(value / 1e9)),
  );
  const double = fc.oneof(
    fc.double(),
    fc.integer().map((value) => value / 1e9),
  );
  const complex = fc.record({ real: single, imag: single });
  for (const [name, operator, type, values, apply] of [
    ['double sum', 'MPI_SUM', DOUBLE, double, (a, b) => a + b],
    ['double product', 'MPI_PROD', DOUBLE, double, (a, b) => a * b],
    ['float sum', 'MPI_SUM', FLOAT, single, (a, b) => Math.fround(a + b)],
    ['float product', 'MPI_PROD', FLOAT, single, (a, b) => Math.fround(a * b)],
    ['sum that flushes subnormals', 'MPI_SUM', FLOAT, single, (a, b) => flush(flush(a) + flush(b))],
    ['product that flushes subnormals', 'MPI_PROD', FLOAT, single, (a, b) => flush(flush(a) * flush(b))],
    ['complex product', 'MPI_PROD', complexOf(FLOAT), complex, complexProduct(Math.fround)],
  ]) {
    it(`never call a ${name} wrong, in any order or grouping`, () => {
      const lists = fc.array(values, { minLength: 1, maxLength: 9 });
      const property = fc.property(lists, fc.infiniteStream(fc.nat()), (inputs, choices) => {
        const pool = [...inputs];
        const draw = () => pool.splice(choices.next().value % pool.length, 1)[0];
        while (pool.length > 1) pool.push(apply(draw(), draw()));
        assert.notEqual(judge(operator, type, inputs, pool[0]), 'wrong');
      });
      fc.assert(property, { ...SEEDED, numRuns: 800 });
    });
  }

  it('call a result wrong just outside the bound', () => {
    assert.equal(judge('MPI_SUM', DOUBLE, [0.25, 0.25, 0.5], 1 + 2 * 2 ** -52), 'right');
    assert.equal(judge('MPI_SUM', DOUBLE, [0.25, 0.25, 0.5], 1 + 3 * 2 ** -52), 'wrong');
    assert.equal(judge('MPI_PROD', FLOAT, [2, 3], 6.00001), 'wrong');
    assert.equal(judge('MPI_SUM', DOUBLE, [1, 2], NaN), 'wrong');
    const i = { real: 0, imag: 1 };
    assert.equal(judge('MPI_PROD', complexOf(DOUBLE), [i, i], { real: -1, imag: 0 }), 'right');
    assert.equal(judge('MPI_PROD', complexOf(DOUBLE), [i, i], { real: 1, imag: 0 }), 'wrong');
  });

  it('tell an overflow from an infinity that was passed in', () => {
    assert.equal(judge('MPI_SUM', DOUBLE, [1e308, 1e308], Infinity), 'overflowed');
    assert.equal(reduce('MPI_SUM', DOUBLE, [1e308, 1e308]).outOfRange(), 'about 2e+308');
    assert.equal(judge('MPI_SUM', DOUBLE, [1e308, 1e308, -1e308], Infinity), 'overflowed');
    assert.equal(judge('MPI_SUM', DOUBLE, [Infinity, 1], Infinity), 'right');
    assert.equal(judge('MPI_MIN', DOUBLE, [Infinity, 1], 1), 'right');
    assert.equal(judge('MPI_SUM', DOUBLE, [Infinity, -Infinity], NaN), 'nan-arose');
    assert.equal(judge('MPI_MAX', DOUBLE, [1, NaN], 1), 'nan-input');
    assert.equal(judge('MPI_MAX', DOUBLE, [0, -0], -0), 'right');
  });
});
