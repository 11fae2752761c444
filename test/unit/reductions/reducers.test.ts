import assert from 'node:assert/strict';
import fc from 'fast-check';
import { narrow, NARROW_TYPES, Narrowing } from '../../../extension/features/reductions/reducers/narrowing';
import {
  createStatistic,
  MAX_LIST_LENGTH,
  STATISTIC_KINDS,
} from '../../../extension/features/reductions/reducers/statistics';
import {
  EXACT_UNIQUE_LIMIT,
  SKETCH_ERROR,
} from '../../../extension/features/reductions/reducers/unique-count';
import { WideFloat, X87 } from '../../../extension/layout/wide-float';
import { assertSplitsAgree, fold, SEEDED } from '../../support/reducers';

const statistic = (kind, values) => fold(() => createStatistic(kind), values).get();
const numbers = fc.oneof(
  fc.array(fc.double(), { maxLength: 12 }),
  fc.array(fc.double({ min: -1e6, max: 1e6, noNaN: true }), { maxLength: 12 }),
  fc.array(fc.integer({ min: -300, max: 300 }), { maxLength: 12 }),
  fc.array(fc.bigInt(-(2n ** 63n), 2n ** 64n - 1n), { maxLength: 12 }),
);

describe('statistics', () => {
  it('give the textbook values', () => {
    const values = [2, 4, 4, 4, 5, 5, 7, 9];
    assert.deepEqual(Object.fromEntries(STATISTIC_KINDS.map((kind) => [kind, statistic(kind, values)])), {
      count: 8,
      sum: 40n,
      product: 201600n,
      min: 2,
      max: 9,
      range: 7n,
      mean: 5,
      'sample variance': 32 / 7,
      'population variance': 4,
      'sample standard deviation': Math.sqrt(32 / 7),
      'population standard deviation': 2,
      'unique count': 5,
      first: 2,
      last: 9,
      append: values,
      prepend: values.toReversed(),
    });
  });

  for (const kind of STATISTIC_KINDS) {
    it(`${kind}: any split, combined, equals one pass`, () => {
      assertSplitsAgree(() => createStatistic(kind), numbers);
    });
  }

  it('have no value where there are too few', () => {
    for (const kind of ['min', 'max', 'range', 'mean', 'first', 'last', 'population variance']) {
      assert.equal(statistic(kind, []), null, kind);
    }
    assert.equal(statistic('sample variance', [3]), null);
  });

  it('lose nothing to cancellation, a large mean or a wide range', () => {
    assert.equal(statistic('sum', [1e100, 0.5, -1e100]), 0.5);
    assert.equal(statistic('sample variance', [1e15 + 4, 1e15 + 7, 1e15 + 13, 1e15 + 16]), 30);
    assert.equal(statistic('population standard deviation', [2 ** 1000, -(2 ** 1000)]), 2 ** 1000);
    assert.equal(statistic('mean', [Number.MAX_VALUE, Number.MAX_VALUE]), Number.MAX_VALUE);
    assert.equal(statistic('product', [2 ** 1000, 2 ** 1000, 2 ** -999, 2 ** -999]), 4);
    assert.equal(statistic('sum', [2n ** 64n - 1n, 2n]), 2n ** 64n + 1n);
  });

  it('keep the precision of long double', () => {
    const justAboveOne = new WideFloat(2n ** 63n + 1n, -63, X87);
    assert.equal(String(statistic('sum', [justAboveOne, justAboveOne])), '2.0000000000000000002');
    assert.equal(statistic('max', [1, justAboveOne, 1]), justAboveOne);
    assert.equal(statistic('unique count', [1, justAboveOne, 1n]), 2);
  });

  it('never hide a NaN', () => {
    for (const kind of ['sum', 'product', 'min', 'max', 'range', 'mean', 'sample variance']) {
      assert.equal(statistic(kind, [1, NaN, 2]), NaN, kind);
    }
  });

  it('keep the front of a long list and count the rest', () => {
    const values = Array.from({ length: 2.5 * MAX_LIST_LENGTH }, (_, index) => index);
    assert.deepEqual(statistic('append', values), values.slice(0, MAX_LIST_LENGTH));
    assert.deepEqual(statistic('prepend', values), values.toReversed().slice(0, MAX_LIST_LENGTH));
    assert.deepEqual(fold(() => createStatistic('append'), values).state(), { count: '2500', kept: '1000' });
  });

  it('count unique values exactly, and then within the stated error', () => {
    const count = (length, from = 0) =>
      fold(
        () => createStatistic('unique count'),
        Array.from({ length }, (_, index) => (from + index) / 8),
      );
    assert.deepEqual(count(EXACT_UNIQUE_LIMIT).state(), { unique: '10000', method: 'exact' });
    for (const length of [12_000, 45_000, 60_000, 200_000]) {
      const [whole, left] = [count(length), count(length * 0.75)];
      left.combine(count(length / 2, length / 2));
      assert.equal(left.get(), whole.get());
      assert.ok(Math.abs(whole.get() / length - 1) < 3 * SKETCH_ERROR, `${whole.get()} for ${length}`);
      assert.equal(whole.state().method, 'estimated, standard error 0.8%');
    }
  });

  it('refuse to combine with another kind, naming both', () => {
    assert.throws(() => createStatistic('mean').combine(createStatistic('sum')), /"mean".*"sum"/);
    const sum = () => createStatistic('sum');
    assert.throws(
      () => new Narrowing('byte', sum).combine(new Narrowing('int', sum)),
      /"sum as byte".*"sum as int"/,
    );
  });
});

describe('typed adapters', () => {
  it('narrow each value, and keep the exact result beside the narrowed one', () => {
    const reducer = fold(() => new Narrowing('byte', () => createStatistic('append')), [300, 200, 7]);
    assert.deepEqual(reducer.get(), { narrowed: [44, -56, 7], exact: [300, 200, 7] });
    assert.equal(reducer.state()['changed by narrowing'], '2');
  });

  it('wrap integers as typed arrays do', () => {
    const arrays = {
      byte: Int8Array,
      'unsigned byte': Uint8Array,
      short: Int16Array,
      'unsigned short': Uint16Array,
      int: Int32Array,
      'unsigned int': Uint32Array,
      float: Float32Array,
    };
    const property = fc.property(fc.maxSafeInteger(), (value) => {
      for (const [type, array] of Object.entries(arrays)) {
        assert.equal(narrow(value, type), array.of(value)[0]);
        assert.equal(narrow(BigInt(value), type), array.of(value)[0]);
      }
    });
    fc.assert(property, SEEDED);
  });

  it('convert floats as x86-64 does', () => {
    assert.equal(narrow(-2.9, 'int'), -2);
    assert.equal(narrow(300.7, 'byte'), 44);
    assert.equal(narrow(3e9, 'int', true), -(2 ** 31));
    assert.equal(narrow(3e9, 'unsigned int', true), 3e9);
    assert.equal(narrow(NaN, 'long'), -(2n ** 63n));
    assert.equal(narrow(1e19, 'unsigned long', true), 10n ** 19n);
    assert.equal(narrow(-1, 'unsigned long'), 2n ** 64n - 1n);
    assert.equal(narrow(2n ** 53n + 1n, 'double'), 2 ** 53);
    assert.equal(narrow(1e39, 'float'), Infinity);
  });

  for (const type of NARROW_TYPES) {
    it(`${type}: any split, combined, equals one pass`, () => {
      assertSplitsAgree(() => new Narrowing(type, () => createStatistic('sum')), numbers);
    });
  }
});
