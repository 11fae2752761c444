import assert from 'node:assert/strict';
import fc from 'fast-check';
import { arrayOf, structOf } from '../../../extension/core/layout';
import { dataOf, stridedSliceOf } from '../../../extension/features/buffers/buffer-data';
import { byteMapOf } from '../../../extension/features/buffers/byte-map';
import { hexMapOf, readPage } from '../../../extension/features/buffers/page';
import { partsOf, placeOfRow, shownColumns, tableOf } from '../../../extension/features/buffers/table';
import { withoutHoles } from '../../../extension/layout/datatype-layout';
import { bytesOf, DOUBLE, INT, PARTICLE, tableOver, tableWith } from '../../support/layouts';

const page = (table, indices, options = {}) =>
  readPage(table, indices, { columns: shownColumns(table), format: 'exact', ...options });
const cells = async (table, indices) => (await page(table, indices)).map((row) => row.cells);

describe('a buffer as a table', () => {
  it('shows characters as text, and leaves blank what a cut row lacks', async () => {
    const bytes = bytesOf(PARTICLE, [
      { x: 0.5, id: 1, name: 'né', mass: 0.1 },
      { x: 2, id: 3 },
    ]);
    const table = tableOver(PARTICLE, bytes.subarray(0, 34), 48);
    assert.deepEqual([table.rowCount, table.shownRows], [1, 2]);
    assert.deepEqual(await cells(table, [1, 0]), [
      ['2', '', '', ''],
      ['0.5', '1', 'né', '0.1'],
    ]);
  });

  it('marks the cells that changed, but not a NaN that stayed or a row that is new', async () => {
    const earlier = tableWith(PARTICLE, [{ x: NaN, id: 1 }]);
    const rows = await page(tableWith(PARTICLE, [{ x: NaN, id: 2, name: 'a' }, { id: 9 }]), [0, 1], {
      earlier,
    });
    assert.deepEqual(
      rows.map((row) => row.earlier),
      [
        [null, '1', '', null],
        [null, null, null, null],
      ],
    );
  });

  it('gives a long array a row for each member, and a short one a column', () => {
    const grid = tableOver(arrayOf(arrayOf(INT, 3), 5), new Uint8Array(120));
    assert.deepEqual([grid.rowCount, placeOfRow(grid, 19)], [30, '[1][1][1]']);
    const vectors = tableOver(arrayOf(DOUBLE, 3), new Uint8Array(48));
    assert.deepEqual(
      shownColumns(vectors).map(({ path }) => path),
      ['value[0]', 'value[1]', 'value[2]'],
    );
  });

  it('offers a huge array field as a part of its own, and reads little for a page', async () => {
    const element = structOf('block', [
      { name: 'data', offset: 0, layout: arrayOf(INT, 1e6) },
      { name: 'n', offset: 4e6, layout: INT },
    ]);
    const whole = dataOf(bytesOf(element, [{ n: 7 }, { n: 8, 'data[2]': 5 }]));
    let read = 0;
    const data = { ...whole, read: (offset, length) => ((read += length), whole.read(offset, length)) };
    const [all, field] = partsOf({
      whole: { data, element, memory: element },
      blocks: [],
      source: 'program',
    });
    assert.deepEqual((await cells(all.table, [0, 1]))[1], ['[0, 0, 5, 0, 0, 0, 0, 0, …]', '8']);
    assert.deepEqual([field.label, field.table.rowCount], ['Field data', 2e6]);
    assert.deepEqual(await cells(field.table, [1e6 + 2]), [['5']]);
    assert.ok(read < 1e5, `${read} bytes were read`);
  });

  it('slices one field out of every element', async () => {
    const small = fc.nat(12);
    const property = fc.asyncProperty(
      fc.uint8Array({ maxLength: 99, size: 'max' }),
      small,
      small,
      small,
      small,
      small,
      async (bytes, start, more, gap, offset, length) => {
        const [width, stride] = [more + 1, start + more + 1 + gap];
        const expected = bytes.filter((_, at) => at % stride >= start && at % stride < start + width);
        const slice = stridedSliceOf(dataOf(bytes), start, width, stride);
        assert.equal(slice.keptSize, expected.length);
        assert.deepEqual(await slice.read(offset, 3 * length), expected.slice(offset, offset + 3 * length));
      },
    );
    await fc.assert(property, { seed: 5 });
  });

  it('lays packed bytes out as in memory, with the holes that were not captured', async () => {
    const element = withoutHoles(PARTICLE);
    const table = tableOf({ data: dataOf(bytesOf(element, [{ mass: 1 }])), element, memory: PARTICLE });
    const hex = hexMapOf(table);
    assert.deepEqual(
      hex.flatMap(({ padding }, byte) => (padding ? [byte] : [])),
      [18, 19],
    );
    assert.deepEqual((await page(table, [0], { hex }))[0].bytes.slice(17), [0, -1, -1, 0, 0, 0x80, 0x3f]);
  });

  it('maps fields and holes', () => {
    const { segments, size } = byteMapOf({ ...PARTICLE, extent: 32 });
    const found = segments.map(({ path, offset, size }) => `${path} ${offset}+${size}`);
    assert.deepEqual(found, ['x 0+8', 'id 8+4', 'name 12+6', 'null 18+2', 'mass 20+4', 'null 24+8']);
    assert.equal(size, 22);
    assert.equal(byteMapOf(arrayOf(INT, 1e9, 8)).cut, true);
  });
});
