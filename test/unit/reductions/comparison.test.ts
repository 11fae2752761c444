import assert from 'node:assert/strict';
import fc from 'fast-check';
import { scalarOf } from '../../../extension/core/layout';
import { alignLines } from '../../../extension/features/reductions/comparison/align-lines';
import { BITWISE } from '../../../extension/features/reductions/comparison/difference';
import { GrowthCurve } from '../../../extension/features/reductions/comparison/growth';
import { parseCallRange } from '../../../extension/features/reductions/comparison/scope';
import { judgeAsTimer } from '../../../extension/features/reductions/comparison/timers';
import { ValueComparison } from '../../../extension/features/reductions/comparison/values';

const MOMENT = { elapsed: 10, started: 1.8e9 };
const SEEDED = { seed: 1, numRuns: 300 };

describe('telling timers from computed values', () => {
  const judge = (a, b) => judgeAsTimer({ ...MOMENT, values: a }, { ...MOMENT, values: b });
  const since = (origin) => (nanoseconds) =>
    origin + 0.123456789 + nanoseconds / 1e9 - (origin + 0.123456789);

  it('knows the differences of common clocks, their squares, and the time of day', () => {
    for (const origin of [0, 3600, 3e6, 1.8e9]) {
      const [a, b] = [
        [52_289_762, 66_739_898],
        [55_265_518, 105_856_773],
      ].map((counts) => counts.map(since(origin)));
      assert.equal(judge(a, b), 'timer', `from ${origin}`);
      assert.equal(judge(a.slice(1), b.slice(1)), 'timer', `one from ${origin}`);
    }
    assert.equal(judge([0.052289762 ** 2], [0.055265518 ** 2]), 'timer');
    assert.equal(judge([1.8e9 + 1.2345678], [1.8e9 + 2.3456789]), 'timer');
  });

  it('takes no constant, no time that is too long, and no widened float for one', () => {
    for (const [a, b] of [
      [0.25, 0.375],
      [0.005, 0.005001],
      [1e-6, 1e-7],
      [0.4476169528867965, 0.44761641632856314],
      [3 * 2 ** -20, 5 * 2 ** -20],
      [11.123456789, 11.223456789],
      [Math.fround(2.7182817), Math.fround(3.1415927)],
    ])
      assert.notEqual(judge([a], [b]), 'timer', `${a} and ${b}`);
  });

  it('takes no computed values for one', () => {
    fc.assert(
      fc.property(fc.integer({ min: 2, max: 1e6 }), fc.integer({ min: -8, max: 0 }), (seed, power) => {
        const value = (index) => Math.abs(Math.sin(seed + index)) * 10 ** power;
        assert.notEqual(judge([value(0), value(1)], [value(2), value(3)]), 'timer');
      }),
      SEEDED,
    );
  });
});

describe('comparing the values of a call', () => {
  const kindsOf = (a, b, tolerance = BITWISE) => {
    const [x, y] = [a, b].map((values) => new DataView(Float64Array.from(values).buffer));
    const values = new ValueComparison(tolerance);
    values.add({
      cell: scalarOf('float', 8),
      a: x,
      b: y,
      origin: 0,
      scaleAt: () => 0,
      readingsAt: (offset) => [a, b].map((run) => ({ ...MOMENT, values: [run[offset / 8]] })),
    });
    return Object.fromEntries([...values.spots].map(([kind, { offset }]) => [kind, offset / 8]));
  };

  it('finds a change behind a timer and a rounding difference in one buffer', () => {
    assert.deepEqual(kindsOf([0.052289762, 100, 50], [0.055265518, 100 + 2 ** -45, 50.0000001]), {
      timer: 0,
      rounding: 1,
      float: 2,
    });
  });

  it('takes NaNs as equal, and no tolerance as covering an infinity', () => {
    assert.deepEqual(kindsOf([NaN, 1, Infinity], [NaN, 2, 1], { relative: 1, absolute: 0 }), { float: 2 });
    assert.deepEqual(kindsOf([0], [-0]), { rounding: 0 });
  });
});

describe('pairing the lines of an edited function', () => {
  const lines = (...specs) =>
    specs.map(([number, call, bytes = 8]) => ({
      number,
      calls: new Set([call]),
      callees: new Set(['']),
      bytes,
    }));
  const align = (a, b) => Object.fromEntries(alignLines(a, b));

  it('follows any insertion of other lines', () => {
    fc.assert(
      fc.property(fc.array(fc.nat(3), { minLength: 1, maxLength: 12 }), (inserted) => {
        let shift = 0;
        const moved = inserted.map((count, index) => [10 + index, 10 + index + (shift += count)]);
        const [a, b] = [0, 1].map((run) => lines(...moved.map((pair) => [pair[run], 'sum'])));
        assert.deepEqual(align(a, b), Object.fromEntries(moved));
      }),
      SEEDED,
    );
  });

  it('passes over a new call, though it has the line of an old one', () => {
    const b = lines([10, 'sum', 4], [11, 'sum'], [12, 'sum'], [21, 'finalize']);
    assert.deepEqual(align(lines([10, 'sum'], [11, 'sum'], [20, 'finalize']), b), { 10: 11, 11: 12, 20: 21 });
  });

  it('does not pair the two branches of an if', () => {
    const [a, b] = [10, 12].map((line) => lines([5, 'init'], [line, 'sum'], [20, 'finalize']));
    assert.deepEqual(align(a, b), { 5: 5, 20: 20 });
  });
});

describe('the growth of a difference', () => {
  it('keeps the largest of each stretch, in few points', () => {
    const curve = new GrowthCurve();
    for (let callNumber = 1; callNumber <= 10_000; callNumber++)
      curve.add({ callNumber, relative: callNumber === 7777 ? 1 : 1e-9 });
    assert.ok(curve.points.length <= 256);
    assert.deepEqual(
      curve.points.filter(({ relative }) => relative === 1),
      [{ callNumber: 7777, relative: 1 }],
    );
  });
});

describe('a range of calls', () => {
  it('may be one call, or open at either end', () => {
    assert.deepEqual(['7', '1,000-2,000', '5-', '-9'].map(parseCallRange), [
      { from: 7, to: 7 },
      { from: 1000, to: 2000 },
      { from: 5, to: null },
      { from: 1, to: 9 },
    ]);
    for (const text of ['', '-', '0', '9-3', 'x'])
      assert.throws(() => parseCallRange(text), /no range of calls/);
  });
});
