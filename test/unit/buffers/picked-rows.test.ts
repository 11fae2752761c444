import assert from 'node:assert/strict';
import fc from 'fast-check';
import { dataOf } from '../../../extension/features/buffers/buffer-data';
import { csvOf } from '../../../extension/features/buffers/export/csv';
import { npyOf } from '../../../extension/features/buffers/export/npy';
import { selectRows } from '../../../extension/features/buffers/io/scans';
import { pickedData } from '../../../extension/features/buffers/picked-data';
import { pickRows } from '../../../extension/features/buffers/table';
import { INT, joined, tableOver } from '../../support/layouts';

describe('the export of filtered and sorted rows', () => {
  it('has those rows in that order, under their own numbers', async () => {
    const table = tableOver(INT, new Uint8Array(Int32Array.of(5, -1, 8, -7, -3).buffer));
    const { rows } = await selectRows(table, {
      filter: 'value < 0',
      sort: { path: 'value', descending: false },
    });
    const picked = pickRows(table, rows);
    assert.equal(`${await joined(csvOf(picked))}`, 'row,value\n3,-7\n4,-3\n1,-1\n');
    const npy = await joined(npyOf(picked));
    assert.match(`${npy}`, /'shape': \(3,\)/);
    assert.deepEqual([...new Int32Array(Uint8Array.from(npy.subarray(-12)).buffer)], [-7, -3, -1]);
  });

  it('reads any range of them', async () => {
    const bytes = Uint8Array.from({ length: 60 }, (_, index) => index);
    const property = fc.asyncProperty(
      fc.array(fc.nat(19)),
      fc.nat(40),
      fc.nat(40),
      async (rows, offset, length) => {
        const all = rows.flatMap((row) => [3 * row, 3 * row + 1, 3 * row + 2]);
        const read = await pickedData(dataOf(bytes), 3, Uint32Array.from(rows)).read(offset, length);
        assert.deepEqual([...read], all.slice(offset, offset + length));
      },
    );
    await fc.assert(property, { seed: 5 });
  });

  it('reads across its batches, with one pass over the buffer for each', async () => {
    const count = 2 ** 20 + 2;
    const source = dataOf(new Uint8Array(Int32Array.from({ length: count }, (_, index) => index).buffer));
    let bytesRead = 0;
    const read = async (offset, length) => {
      const bytes = await source.read(offset, length);
      bytesRead += bytes.length;
      return bytes;
    };
    const reversed = Uint32Array.from({ length: count }, (_, index) => count - 1 - index);
    const picked = pickedData({ ...source, read }, 4, reversed);
    assert.deepEqual([...new Int32Array((await picked.read(0, 4)).buffer)], [count - 1]);
    assert.deepEqual([...new Int32Array((await picked.read(4 * (count - 4), 16)).buffer)], [3, 2, 1, 0]);
    assert.ok(bytesRead <= 2 * source.size);
  });
});
