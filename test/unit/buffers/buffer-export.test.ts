import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { arrayOf, complexOf, scalarOf, structOf } from '../../../extension/core/layout';
import { dataOf } from '../../../extension/features/buffers/buffer-data';
import { csvOf, spreadsheetText } from '../../../extension/features/buffers/export/csv';
import { elementsJson } from '../../../extension/features/buffers/export/json';
import { npyOf } from '../../../extension/features/buffers/export/npy';
import { writeExport } from '../../../extension/features/buffers/io/export-file';
import { floatFromBits, X87 } from '../../../extension/layout/wide-float';
import { bytesOf, DOUBLE, FLOAT, INT, joined, PARTICLE, tableOver, tableWith } from '../../support/layouts';
import { scratch } from '../../support/programs';

async function python(pieces, program) {
  const input = await joined(pieces);
  const prelude = 'import csv, io, json, sys, numpy as np; data = sys.stdin.buffer.read()';
  return JSON.parse(
    execFileSync('/usr/bin/python3', ['-c', `${prelude}\n${program}`], { input, encoding: 'utf8' }),
  );
}

const inNumPy = (table, expression) =>
  python(npyOf(table), `a = np.load(io.BytesIO(data)); print(json.dumps(${expression}, default=str))`);

async function jsonOf(element, bytes, limit?) {
  return JSON.parse(
    `{${await joined(elementsJson([{ data: dataOf(bytes), element, memory: element }], limit))}}`,
  );
}

describe('exporting a buffer', () => {
  it('writes a .npy that NumPy loads to the same values', async () => {
    const members = {
      p: PARTICLE,
      big: scalarOf('unsigned', 8),
      z: complexOf(FLOAT),
      flag: scalarOf('bool', 4),
      half: scalarOf('float', 2),
      swapped: { ...INT, bigEndian: true },
      bits: { ...INT, bits: { offset: 3, width: 4 } },
      matrix: arrayOf(arrayOf(INT, 2), 2),
      "é'\\": structOf(
        '',
        [
          { name: 'i', offset: 0, layout: INT },
          { name: 'f', offset: 0, layout: FLOAT },
        ],
        4,
        'union',
      ),
    };
    const layout = structOf(
      '',
      Object.entries(members).map(([name, layout], at) => ({ name, layout, offset: 32 * at })),
    );
    const row = {
      'p.x': 0.1,
      'p.id': -3,
      'p.name': 'abc',
      'p.mass': 2.5,
      big: 2n ** 64n - 1n,
      'z.imag': 2,
      flag: true,
    };
    const table = tableWith(layout, [
      {},
      { ...row, half: 0.5, swapped: 258, bits: -2, 'matrix[1][0]': 9, "é'\\.f": 1 },
    ]);
    assert.deepEqual(
      await inNumPy(table, `[a.shape, {name: str(a[name][1].tolist()) for name in a.dtype.names}]`),
      [
        [2],
        {
          p: "(0.1, -3, b'abc', 2.5)",
          big: '18446744073709551615',
          z: '2j',
          flag: 'True',
          half: '0.5',
          swapped: '258',
          bits: '-2',
          matrix: '[[0, 0], [9, 0]]',
          "é'\\": '(1065353216, 1.0)',
        },
      ],
    );
  });

  it('keeps the shape of an array, and prints long doubles as NumPy does', async () => {
    const grid = tableOver(
      arrayOf(arrayOf(INT, 3), 2),
      new Uint8Array(Int32Array.of(1, 2, 3, 4, 5, 6).buffer),
    );
    assert.deepEqual(await inNumPy(grid, 'a.tolist()'), [
      [
        [1, 2, 3],
        [4, 5, 6],
      ],
    ]);
    const values = Array.from({ length: 300 }, (_, step) => {
      const significand = BigInt.asUintN(64, 0x9e3779b97f4a7c15n * BigInt(step + 1)) | (1n << 63n) | 1n;
      return floatFromBits((BigInt(1 + step * 109) << 64n) | significand, X87);
    });
    const digitsOf = (text) => text.replace(/e.*|\./g, '').replace(/^0+|0+$/g, '');
    const printed = await inNumPy(
      tableWith(scalarOf('x87', 16), values),
      '[np.format_float_scientific(v) for v in a]',
    );
    assert.deepEqual(values.map(String).map(digitsOf), printed.map(digitsOf));
    await assert.rejects(joined(npyOf(tableWith(scalarOf('float', 16), [1]))), /NumPy has no type/);
  });

  it('writes CSV in which text stays text', async () => {
    const names = ['=1+1', '@a', '-2', '007', 'a,"b"', 'a\nb', 'TRUE', 'Mar1', 'é'];
    const table = tableWith(
      PARTICLE,
      names.map((name) => ({ name, x: -1.5, mass: 0.1 })),
    );
    const rows = await python(
      csvOf(table),
      'print(json.dumps(list(csv.reader(io.StringIO(data.decode())))))',
    );
    assert.deepEqual(rows.slice(0, 2), [
      ['row', 'x', 'id', 'name', 'mass'],
      ['0', '-1.5', '0', "'=1+1", '0.1'],
    ]);
    assert.deepEqual(
      rows.slice(2).map((row) => row[3]),
      ["'@a", "'-2", "'007", 'a,"b"', 'a\nb', "'TRUE", "'Mar1", 'é'],
    );
    assert.equal(spreadsheetText('\t=x'), `"'\t=x"`);
    assert.equal(spreadsheetText('a\x1b[2J'), 'a\\u001b[2J');
  });

  it('keeps a CSV heading on one line, whatever its names hold', async () => {
    const element = structOf('', [{ name: '=a\n=b\x1b', offset: 0, layout: INT }]);
    assert.equal(
      (await joined(csvOf(tableOver(element, new Uint8Array(4))))).toString(),
      "row,'=a\\n=b\\u001b\n0,0\n",
    );
  });

  it('streams JSON of an element too large to hold, and sets apart one that is cut', async () => {
    const element = structOf('', [
      { name: 'data', offset: 0, layout: arrayOf(DOUBLE, 9000) },
      { name: 'n', offset: 72_000, layout: INT },
    ]);
    const bytes = bytesOf(element, [{ n: 4, 'data[8999]': NaN }, { 'data[1]': 2 }]).subarray(0, 72_004 + 20);
    const { elements, partialElement } = await jsonOf(element, bytes);
    assert.deepEqual(elements, [{ data: [...Array(8999).fill(0), 'NaN'], n: 4 }]);
    assert.deepEqual(partialElement, { data: [0, 2], n: null });
    assert.deepEqual(await jsonOf(INT, bytesOf(INT, [1, 2, 3]), 2), { elements: [1, 2] });
  });

  it('leaves an existing file as it was when an export fails', async () => {
    const folder = scratch();
    const file = path.join(folder, 'résultat 1.npy');
    writeFileSync(file, 'before');
    await assert.rejects(
      writeExport(file, npyOf(tableWith(scalarOf('signed', 16), [1]))),
      /NumPy has no type/,
    );
    assert.deepEqual([readFileSync(file, 'utf8'), readdirSync(folder)], ['before', ['résultat 1.npy']]);
    await assert.rejects(
      writeExport(path.join(folder, 'no', 'a.csv'), csvOf(tableWith(INT, [1]))),
      /cannot be written \(ENOENT/,
    );
  });
});
