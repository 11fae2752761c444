import assert from 'node:assert/strict';
import { parsePickle } from '../../../extension/features/buffers/pickle/parse';
import { recognise } from '../../../extension/features/buffers/pickle/members';
import { repr } from '../../../extension/features/buffers/pickle/repr';
import { narrow } from '../../../extension/features/reductions/reducers/narrowing';
import { parseType } from '../../../extension/layout/declarations/parse-type';
import { isSigned } from '../../../extension/layout/scalars';

const onBoth = (read) => ['x86_64', 'aarch64'].map(read);

describe('types on x86-64 and on Arm', () => {
  const declared = (text, dialect = 'c') =>
    onBoth((architecture) => parseType(text, dialect, architecture)[0]);

  it("have their own long double, in C's declarations and in NumPy's", () => {
    for (const text of ['long double', 'longdouble'])
      assert.deepEqual(
        declared(text).map(({ encoding }) => encoding),
        ['x87', 'float'],
      );
  });

  it('have their own plain char, but not in OpenCL C', () => {
    assert.deepEqual(declared('char').map(isSigned), [true, false]);
    assert.deepEqual(declared('signed char').map(isSigned), [true, true]);
    assert.deepEqual(declared('char', 'opencl').map(isSigned), [true, true]);
    assert.deepEqual(
      declared('struct s { char bits : 3; };').map(({ fields }) => isSigned(fields[0].layout)),
      [true, false],
    );
  });

  it("have gcc's sizes where a bit field has no name, or a macro names the processor", () => {
    const sizes = (text) => declared(text).map(({ extent }) => extent);
    assert.deepEqual(sizes('struct s { char a; int : 4; };'), [2, 4]);
    assert.deepEqual(sizes('struct s { char a; long : 0; char b; };'), [9, 16]);
    assert.deepEqual(sizes('#ifdef __aarch64__\ntypedef long t;\n#else\ntypedef int t;\n#endif'), [4, 8]);
  });

  it('have their own long double in a pickle', async () => {
    for (const [architecture, threeHalves] of [
      ['x86_64', '00000000000000c0ff3f000000000000'],
      ['aarch64', '0000000000000000000000000080ff3f'],
    ]) {
      const start =
        '\x80\x03cnumpy.core.multiarray\nscalar\ncnumpy\ndtype\nX\x03\0\0\0f16\x89\x88\x87R(K\x03X\x01\0\0\0<tbC\x10';
      const bytes = Buffer.from(
        `${start}${Buffer.from(threeHalves, 'hex').toString('latin1')}\x86R.`,
        'latin1',
      );
      const { value } = await parsePickle(bytes, { allowance: { opcodes: 100 }, architecture });
      assert.match(repr(recognise(value), 80).text, /\b1\.5\b/);
    }
  });

  it('are cast as Arm casts a float that does not fit', () => {
    const casts = [
      [1e10, 'int', 2 ** 31 - 1],
      [-Infinity, 'int', -(2 ** 31)],
      [NaN, 'long', 0n],
      [-1.5, 'unsigned int', 0],
      [1e30, 'unsigned long', 2n ** 64n - 1n],
      [1e19, 'unsigned long', 10n ** 19n],
      [300.5, 'byte', 44],
      [-2.5, 'short', -2],
    ];
    for (const [value, type, result] of casts) assert.equal(narrow(value, type, true, 'aarch64'), result);
  });
});
