import assert from 'node:assert/strict';
import fc from 'fast-check';
import { SCALAR_WIDTHS, scalarOf } from '../../../extension/core/layout';
import { datatypeName, memoryLayout, packedLayout } from '../../../extension/layout/datatype-layout';
import { formatElement, formatScalarAt } from '../../../extension/layout/format';
import { findLeaf, leafAt, leafCount, leavesOf } from '../../../extension/layout/leaves';
import { predefinedType } from '../../../extension/layout/predefined';
import { getScalar, putScalar, viewOf } from '../../../extension/layout/scalars';
import { decodeElements, getField, putField, toJson } from '../../../extension/layout/values';
import { BINARY128, exactParts, floatFromBits, floatToBits, X87 } from '../../../extension/layout/wide-float';
import { bytesOf, FLOAT, PARTICLE } from '../../support/layouts';

const SEEDED = { seed: 3, numRuns: 300 };
const DOUBLE_FORMAT = { precision: 53, exponentBits: 11, storesLeadingBit: false };

const named = (name, size, rest = {}) => ({
  kind: 'named',
  name,
  size,
  lowerBound: 0,
  extent: size,
  ...rest,
});
const MPI_DOUBLE = named('MPI_DOUBLE', 8);
const doubleInt = (width) =>
  named('MPI_DOUBLE_INT', 8 + width, {
    extent: 16,
    pair: { value: MPI_DOUBLE, index: named('MPI_INT', width), indexOffset: 8 },
  });
const derived = (combiner, blocks, extent, repeat = 1, stride = 0) => ({
  ...{ kind: 'derived', name: '', combiner, blocks, repeat, stride, lowerBound: 0, extent },
  size: repeat * blocks.reduce((sum, { count, datatype }) => sum + count * datatype.size, 0),
});
const fromHex = (hex) => viewOf(Buffer.from(hex, 'hex').reverse());

describe('layouts of datatypes', () => {
  it('reads a pair with an index of 4 or 8 bytes, and refuses any other', () => {
    for (const width of [4, 8]) {
      const layout = memoryLayout(doubleInt(width));
      const bytes = bytesOf(layout, [
        { value: 4, index: 0 },
        { value: 1.5, index: -7 },
      ]);
      assert.equal(viewOf(bytes).getFloat64(16, true), 1.5);
      assert.deepEqual(toJson(decodeElements(layout, bytes))[1], { value: 1.5, index: -7 });
      assert.equal(packedLayout(doubleInt(width)).extent, 8 + width);
    }
    assert.throws(() => memoryLayout(doubleInt(2)), /index of MPI_DOUBLE_INT is 2 bytes wide/);
  });

  it('takes widths from the library, and shows a type it does not know as bytes', () => {
    assert.equal(memoryLayout(named('MPI_INTEGER', 8)).size, 8);
    assert.deepEqual(decodeElements(memoryLayout(named('MPIX_NEW', 2)), Uint8Array.of(1, 2)), [[1, 2]]);
    assert.equal(predefinedType('MPI_LONG_LONG'), predefinedType('MPI_LONG_LONG_INT'));
    assert.equal(predefinedType('MPI_AINT').typeClass, 'multi-language');
  });

  it('keeps a vector of a billion blocks as one array', () => {
    const vector = derived('vector', [{ offset: 0, count: 2, datatype: MPI_DOUBLE }], 24e9, 1e9, -24);
    const layout = memoryLayout(vector);
    assert.equal(leafCount(layout), 2e9);
    assert.equal(datatypeName(vector), 'vector MPI_DOUBLE[1000000000][2]');
    const last = leafAt(layout, 2e9 - 1);
    assert.deepEqual([last.path, last.offset], ['[999999999][1]', -24 * (1e9 - 1) + 8]);
    assert.deepEqual(findLeaf(layout, last.path), last);
    assert.equal(leafAt(packedLayout(vector), 2e9 - 1).offset, 16e9 - 8);
  });

  it('lists the leaves of indexed blocks in type-map order', () => {
    const blocks = [
      [32, 2],
      [99, 0],
      [-8, 1],
    ].map(([offset, count]) => ({ offset, count, datatype: MPI_DOUBLE }));
    const leaves = [...leavesOf(memoryLayout(derived('hindexed', blocks, 56)))];
    assert.deepEqual(
      leaves.map(({ path, offset }) => `${path}@${offset}`),
      ['[0]@32', '[1]@40', '[2]@-8'],
    );
  });

  it('refuses a datatype whose parts do not add up', () => {
    const contiguous = derived('contiguous', [{ offset: 0, count: 2, datatype: MPI_DOUBLE }], 16);
    assert.throws(() => memoryLayout({ ...contiguous, size: 17 }), /damaged/);
  });
});

describe('scalars', () => {
  it('puts and gets every integer in range, and refuses those just outside', () => {
    for (const encoding of ['signed', 'unsigned'] as const) {
      for (const size of SCALAR_WIDTHS[encoding]) {
        const least = encoding === 'signed' ? -(2n ** BigInt(8 * size - 1)) : 0n;
        const greatest = least + 2n ** BigInt(8 * size) - 1n;
        const view = new DataView(new ArrayBuffer(size));
        const property = fc.property(fc.bigInt(least, greatest), fc.boolean(), (value, bigEndian) => {
          const scalar = { ...scalarOf(encoding, size), bigEndian };
          putScalar(scalar, view, 0, value);
          assert.equal(BigInt(getScalar(scalar, view, 0)), value);
        });
        fc.assert(property, SEEDED);
        for (const value of [least - 1n, greatest + 1n, 0.5]) {
          assert.throws(() => putScalar(scalarOf(encoding, size), view, 0, value), /does not fit/);
        }
      }
    }
  });

  it('changes only its own bits of a bit field', () => {
    const view = fromHex('ffff');
    const scalar = { ...scalarOf('signed', 2), bits: { offset: 6, width: 3 } };
    putScalar(scalar, view, 0, -4);
    assert.deepEqual([getScalar(scalar, view, 0), view.getUint16(0, true)], [-4, 0xff3f]);
    assert.throws(() => putScalar(scalar, view, 0, 4), /from -4 to 3/);
  });

  it('names a field or element that does not exist, and a float that overflows', () => {
    const bytes = bytesOf(PARTICLE, [{ id: 7 }]);
    assert.equal(getField(PARTICLE, bytes, 0, 'id'), 7);
    assert.throws(() => getField(PARTICLE, bytes, 0, 'i'), /no scalar field "i"/);
    assert.throws(() => putField(PARTICLE, bytes, 1, 'id', 0), /Element 1 lies outside/);
    assert.throws(() => putField(PARTICLE, bytes, 0, 'mass', 1e39), /does not fit in float/);
  });

  it('agrees with the processor when the soft floats are given the format of a double', () => {
    const view = new DataView(new ArrayBuffer(8));
    fc.assert(
      fc.property(fc.double({ noNaN: true }), (value) => {
        view.setFloat64(0, value);
        assert.equal(floatFromBits(view.getBigUint64(0), DOUBLE_FORMAT), value);
        assert.equal(floatToBits(value, DOUBLE_FORMAT), view.getBigUint64(0));
        for (const format of [X87, BINARY128])
          assert.equal(floatFromBits(floatToBits(value, format), format), value);
      }),
      SEEDED,
    );
    assert.deepEqual(exactParts(3n), { significand: 3n, exponent: 0 });
  });

  it('keeps every digit of a long double, a binary128 and a half', () => {
    const json = (encoding, size, hex) => toJson(getScalar(scalarOf(encoding, size), fromHex(hex), 0));
    assert.equal(json('x87', 10, '3ffbcccccccccccccccd'), '0.1');
    assert.equal(json('x87', 10, '3fff8000000000000001'), '1.0000000000000000001');
    assert.equal(json('x87', 10, '7ffeffffffffffffffff'), '1.189731495357231765e+4932');
    assert.equal(json('x87', 10, '00000000000000000001'), '4e-4951');
    assert.equal(json('x87', 16, 'abcdefabcdefbfffc000000000000000'), -1.5);
    assert.equal(json('x87', 10, '3fff0000000000000001'), 'NaN');
    assert.equal(
      json('float', 16, '4000921fb54442d18469898cc51701b8'),
      '3.1415926535897932384626433832795028',
    );
    assert.deepEqual(
      ['7bff', '0001', 'fc00'].map((hex) => json('float', 2, hex)),
      [65504, 2 ** -24, '-Infinity'],
    );
  });

  it('writes as a string only what JSON cannot hold', () => {
    const values = [2n ** 53n - 1n, 2n ** 64n - 1n, -(2n ** 63n), NaN, Infinity, true];
    const expected = [2 ** 53 - 1, '18446744073709551615', '-9223372036854775808', 'NaN', 'Infinity', true];
    assert.deepEqual(toJson(values), expected);
  });

  it('formats a float as the shortest text that means it', () => {
    const view = viewOf(bytesOf(FLOAT, [0.1, 1234567.9]));
    const formats = ['exact', 'short', 'fixed', 'scientific', 'hex'] as const;
    const texts = formats.map((format) => formatScalarAt(FLOAT, view, 0, format));
    assert.deepEqual(texts, ['0.1', '0.1', '0.100000', '1.000000e-1', '0x3dcccccd']);
    assert.equal(formatScalarAt(FLOAT, view, 4, 'short'), '1.23457e+6');
    const pair = memoryLayout(doubleInt(4));
    assert.equal(
      formatElement(pair, viewOf(bytesOf(pair, [{ value: -0, index: 1 }]))),
      '{value: -0, index: 1}',
    );
  });
});
