import assert from 'node:assert/strict';
import fc from 'fast-check';
import { SCALAR_WIDTHS, scalarOf, structOf } from '../../../extension/core/layout';
import { startPass } from '../../../extension/features/buffers/io/bulk';
import {
  columnValues,
  histogramOf,
  selectRows,
  summariseField,
  tileOf,
} from '../../../extension/features/buffers/io/scans';
import { findOutliers } from '../../../extension/features/buffers/outliers';
import { toNumber } from '../../../extension/layout/scalars';
import { DOUBLE, INT, PARTICLE, tableOver, tableWith } from '../../support/layouts';

const SEEDED = { seed: 11, numRuns: 150 };

/** Random bytes under any scalar that a double or a bigint holds, at an odd offset in the row. */
const randomTables = fc
  .record({
    scalar: fc.constantFrom(
      ...Object.entries(SCALAR_WIDTHS).flatMap(([encoding, sizes]) =>
        sizes.filter((size) => size <= 8).map((size) => scalarOf(encoding as never, size)),
      ),
      { ...scalarOf('signed', 4), bits: { offset: 5, width: 7 } },
      { ...scalarOf('unsigned', 8), bits: { offset: 30, width: 34 } },
    ),
    bigEndian: fc.boolean(),
    bytes: fc.uint8Array({ maxLength: 30_000, size: 'max' }),
  })
  .map(({ scalar, bigEndian, bytes }) =>
    tableOver(structOf('', [{ name: 'v', offset: 1, layout: { ...scalar, bigEndian } }]), bytes),
  );

async function valuesOf(table) {
  const values = [];
  for await (const piece of columnValues(table, 'v')) values.push(...piece);
  return values;
}

const isFinite = (value) => Number.isFinite(Number(value));
const rowsWhere = async (table, filter) => [...(await selectRows(table, { filter, sort: null })).rows];
const range = (length) => Array.from({ length }, (_, index) => index);

describe('scans of a buffer', () => {
  it('summarises any scalar as the decoder reads it', async () => {
    const property = fc.asyncProperty(
      randomTables,
      fc.integer({ min: 1, max: 9 }),
      async (table, buckets) => {
        const values = await valuesOf(table);
        const finite = values.filter(isFinite);
        const summary = await summariseField(table, 'v', buckets);
        assert.deepEqual([summary.finite, summary.nans], [finite.length, values.filter(Number.isNaN).length]);
        assert.equal(summary.finite + summary.nans + summary.infinities, values.length);
        if (finite.length === 0) return assert.equal(summary.min, null);
        assert.equal(summary.min.row, values.indexOf(finite.reduce((a, b) => (b < a ? b : a))));
        assert.equal(summary.max.row, values.indexOf(finite.reduce((a, b) => (b > a ? b : a))));
        const mean = finite.reduce((sum, value) => sum + Number(value) / finite.length, 0);
        const scale = Math.max(-toNumber(summary.min.value), toNumber(summary.max.value));
        assert.ok(Math.abs(summary.mean - mean) <= 1e-9 * scale, `${summary.mean} is not ${mean}`);
        const { bucketRows, high } = summary.envelope;
        const last = values
          .slice((high.length - 1) * bucketRows)
          .filter(isFinite)
          .map(Number);
        assert.ok(last.length > 0 ? high.at(-1) === Math.max(...last) : Number.isNaN(high.at(-1)));
        const { counts } = await histogramOf(table, 'v', summary, 16);
        assert.equal(
          counts.reduce((sum, count) => sum + count),
          finite.length,
        );
      },
    );
    await fc.assert(property, SEEDED);
  });

  it('sorts stably with NaN last, also when only the first rows may be listed', async () => {
    const limits = fc.integer({ min: 1, max: 5000 });
    const property = fc.asyncProperty(
      randomTables,
      fc.boolean(),
      limits,
      async (table, descending, limit) => {
        const values = await valuesOf(table);
        const compare = (a, b) =>
          Number.isNaN(a) - Number.isNaN(b) || (descending ? -1 : 1) * (Number(a > b) - Number(a < b));
        const expected = range(values.length).sort((a, b) => compare(values[a], values[b]));
        const { rows, matches } = await selectRows(
          table,
          { filter: '', sort: { path: 'v', descending } },
          {},
          limit,
        );
        assert.deepEqual([matches, ...rows], [values.length, ...expected.slice(0, limit)]);
      },
    );
    await fc.assert(property, SEEDED);
  });

  it('tells apart values that a double cannot', async () => {
    const big = 2n ** 63n;
    for (const scalar of [
      scalarOf('unsigned', 8),
      scalarOf('signed', 16),
      scalarOf('x87', 16),
      scalarOf('float', 16),
    ]) {
      const table = tableWith(scalar, [big + 1n, big + 2n, big]);
      const { min, max } = await summariseField(table, 'value', 1);
      assert.deepEqual([min.row, max.row], [2, 1]);
      assert.deepEqual(await rowsWhere(table, `value == ${big + 1n}`), [0]);
      const sorted = await selectRows(table, { filter: '', sort: { path: 'value', descending: false } });
      assert.deepEqual([...sorted.rows], [2, 0, 1]);
    }
  });

  it('filters by conditions as people write them', async () => {
    const table = tableWith(PARTICLE, [
      { x: 1, id: 16, mass: 0.1, name: 'ab' },
      { x: NaN, id: 1, mass: -2 },
      { x: -Infinity, id: 2, mass: 3 },
      { x: -0.002, id: 3, mass: -0.1 },
    ]);
    const expectations = {
      'mass < 0': [1, 3],
      'isnan(x)': [1],
      '!isfinite(x) && !isinf(x)': [1],
      'mass == 0.1 or mass = -0.1f': [0, 3],
      'id == 0x10': [0],
      'fabs(x) < 3d-3': [3],
      'id % 2 == 1 and row > 1': [3],
      'sqrt(id) * 2 - 1 >= 7': [0],
      "name[1] == 'b'": [0],
      'x != x': [1],
    };
    for (const [filter, rows] of Object.entries(expectations))
      assert.deepEqual(await rowsWhere(table, filter), rows, filter);
    const refusals = {
      'mas < 0': /no numeric field "mas". The fields are x, id/,
      'x <': /cannot be read/,
      '0 < x < 1': /cannot be chained/,
      'id ^ 1': /no operator \^/,
      'exp(x)': /cannot call exp/,
      'x id': /not one condition/,
      ['('.repeat(5000)]: /longer than/,
    };
    for (const [filter, message] of Object.entries(refusals))
      await assert.rejects(rowsWhere(table, filter), message);
  });

  it('gives integers bins of whole numbers', async () => {
    const table = tableWith(INT, [3, 4, 4, 6]);
    const { low, binWidth, counts } = await histogramOf(
      table,
      'value',
      await summariseField(table, 'value', 1),
      64,
    );
    assert.deepEqual([low, binWidth, ...counts], [2.5, 1, 1, 2, 0, 1]);
  });

  it('shapes a matrix, with ghost cells, in either order, and says what was not kept', async () => {
    const table = tableWith(DOUBLE, range(20));
    const means = async (shape, margin, columnMajor, cells = 9) => [
      ...(await tileOf(table, 'value', { shape, margin, columnMajor }, cells)).means,
    ];
    assert.deepEqual(await means('4 x 5', 1, false), [6, 7, 8, 11, 12, 13]);
    assert.deepEqual(await means('(4, *)', 1, true), [5, 9, 13, 6, 10, 14]);
    assert.deepEqual(await means('[2][10]', 0, false, 2), [2, 7, 12, 17]);
    await assert.rejects(means('3x7', 0, false), /does not fit 20 values. Try 4 x 5/);
    await assert.rejects(means('4x5', 2, false), /ghost cells do not fit/);
    const cut = tableOver(DOUBLE, new Uint8Array(16), 32);
    assert.deepEqual(
      [...(await tileOf(cut, 'value', { shape: '2 2', margin: 0, columnMajor: false }, 9)).kept],
      [1, 1, 0, 0],
    );
  });

  it('stops reading when it is cancelled', async () => {
    const controller = new AbortController();
    const fractions = [];
    const onProgress = (fraction) => fractions.push(fraction) && controller.abort();
    const table = tableOver(DOUBLE, new Uint8Array(32 << 20));
    await assert.rejects(summariseField(table, 'value', 1, { signal: controller.signal, onProgress }), {
      name: 'AbortError',
    });
    assert.equal(fractions.length, 1);
  });

  it('refuses a field that lies outside the row', () => {
    const request = {
      kind: 'summary',
      field: { path: '', offset: 1, scalar: DOUBLE },
      bucketRows: 1,
      buckets: 1,
    } as const;
    assert.throws(() => startPass(8, [request]), /given 1 where it takes 0 to 0/);
  });
});

describe('outlying ranks', () => {
  const outliers = async (...ranks) =>
    findOutliers(
      await Promise.all(ranks.map((values) => summariseField(tableWith(DOUBLE, values), 'value', 1))),
    );

  it('marks a spike, a rank that is far off, and a NaN that others lack', async () => {
    assert.deepEqual(await outliers([0, 1], [0, 1.1], [-90, 90], [0.1, 1]), [
      null,
      null,
      'high maximum',
      null,
    ]);
    assert.deepEqual(await outliers([5], [5], [5], [0]), [null, null, null, 'low mean']);
    assert.deepEqual(await outliers([1], [1, NaN]), [null, 'has NaN']);
  });

  it('leaves alone values that grow with the rank, rounding, and a NaN that all ranks have', async () => {
    assert.deepEqual(await outliers([0, 9], [100, 109], [200, 209], [300, 309]), [null, null, null, null]);
    assert.deepEqual(await outliers([0.3], [0.3], [0.1 + 0.2]), [null, null, null]);
    assert.deepEqual(await outliers([1, NaN], [1, NaN]), [null, null]);
  });
});
