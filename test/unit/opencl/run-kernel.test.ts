import assert from 'node:assert/strict';
import { makeArgument } from '../../../extension/features/opencl/kernel/arguments';
import { findKernels, readParameters } from '../../../extension/features/opencl/kernel/kernels';
import { oclgrindProblems } from '../../../extension/features/opencl/kernel/oclgrind-problems';
import { workSizesOf } from '../../../extension/features/opencl/kernel/setup';
import { SetupFile } from '../../../extension/features/opencl/kernel/setup-file';
import { decodeElements } from '../../../extension/layout/values';

describe('finding kernels', () => {
  it('skips comments, prototypes and attributes, and copes with unfinished code', () => {
    const source = [
      '// kernel void commented(void) {}',
      'kernel void declared(int a);',
      '#define K kernel void macro(void) {',
      '__kernel __attribute__((reqd_work_group_size(8, 1, 1)))',
      'void first(global int* a) { helper(a); }',
      'void helper(global int* a) {}',
      'kernel void second(int b) { if (b) { /* unfinished',
    ].join('\r\n');
    assert.deepEqual(findKernels(source), [
      { name: 'first', line: 4 },
      { name: 'second', line: 7 },
    ]);
  });
});

describe('work sizes', () => {
  it('takes the usual spellings', () => {
    for (const global of ['64 x 32', '64,32', '[64, 32]', ' 64×32 ', '64 32']) {
      assert.deepEqual(workSizesOf({ global }), { global: [64, 32], local: [] });
    }
  });

  it('refuses what is not a size', () => {
    for (const global of ['0', '-4', '1.5', 'n', '1 2 3 4', '1,024', '1e300']) {
      assert.throws(() => workSizesOf({ global }), /is not a global size/);
    }
    assert.throws(() => workSizesOf({ global: '8 8', local: '4' }), /2 dimensions and the local size 1/);
  });
});

describe('kernel arguments', () => {
  const make = (declaration, setup, file = new Uint8Array()) => {
    const [parameter] = readParameters(`kernel void k(${declaration} a) {}`, 'k');
    return makeArgument(parameter, setup, { global: [3], local: [] }, () => file);
  };
  const values = (...args) => {
    const { layout, bytes } = make(...args);
    return decodeElements(layout, bytes);
  };
  const npy = (descr, shape, bytes) => {
    const header = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${shape}), }\n`;
    return Buffer.concat([
      Buffer.from(`\x93NUMPY\x01\0${String.fromCharCode(header.length)}\0${header}`, 'latin1'),
      Buffer.from(bytes),
    ]);
  };

  it('takes numbers as C writes them, and keeps 64 bits exact', () => {
    assert.deepEqual(values('float4', { value: '(0.5f, -inf, 1e3, 0xff)' }), [
      { x: 0.5, y: -Infinity, z: 1000, w: 255 },
    ]);
    assert.deepEqual(values('ulong', { value: '18446744073709551615UL' }), [2n ** 64n - 1n]);
    assert.deepEqual(values('global half*', { value: '1.5' }), [1.5, 1.5, 1.5]);
    assert.deepEqual(
      values('global short*', { fill: 'range', start: '1', step: '-2', count: '2 * 2' }),
      [1, -1, -3, -5],
    );
  });

  it('draws the same numbers for a seed, over the whole range', () => {
    const draw = (type, setup) => values(`global ${type}*`, { fill: 'random', count: '4000', ...setup });
    const floats = draw('double', { min: '-1', max: '3' });
    assert.deepEqual(draw('double', { min: '-1', max: '3', count: '5' }), floats.slice(0, 5));
    assert.notDeepEqual(draw('double', { min: '-1', max: '3', seed: '2' }), floats);
    for (const low of [-1, 0, 1, 2]) {
      assert.ok(Math.abs(floats.filter((value) => Math.floor(value) === low).length - 1000) < 120);
    }
    assert.deepEqual(new Set(draw('int', { min: '-1', max: '1' })), new Set([-1, 0, 1]));
    assert.deepEqual(new Set(draw('long', { min: '5', max: '6' })), new Set([5n, 6n]));
    assert.ok(draw('float2', {}).every(({ x, y }) => x !== y));
  });

  it('pads the rows of an array to 3-vectors', () => {
    const file = npy('|u1', '2, 3', [1, 2, 3, 4, 5, 6]);
    assert.deepEqual(
      [...make('global uchar3*', { fill: 'npy', file: 'a' }, file).bytes],
      [1, 2, 3, 0, 4, 5, 6, 0],
    );
  });

  it('names the argument and the fault', () => {
    const file = { fill: 'npy', file: 'a.npy' };
    for (const [fault, ...args] of [
      [/256 does not fit in uchar/, 'global uchar*', { fill: 'range', start: '254' }],
      [/0\.5 does not fit in int/, 'int', { value: '0.5' }],
      [/is 2 numbers, but float holds 1/, 'float', { value: '0,5' }],
      [/"abc" is not a number/, 'float', { value: 'abc' }],
      [/from 2 to 1/, 'global int*', { fill: 'random', min: '2' }],
      [/at most 1\.0 GiB/, 'global int*', { count: '1e12' }],
      [/image2d_t cannot be passed/, 'read_only image2d_t', {}],
      [/size is not known/, 'local int*', {}],
      [/not a \.npy array/, 'global int*', file, Buffer.from('1, 2, 3, 4, 5, 6')],
      [/cut short/, 'global int*', file, npy('<i4', '2,', [0, 0, 0, 0])],
      [/shape \(2, 3\), but int2/, 'global int2*', file, npy('|u1', '2, 3', [1, 2, 3, 4, 5, 6])],
      [/holds 1 element, not 2/, 'global int*', { ...file, count: '2' }, npy('|u1', '1,', [1])],
    ]) {
      assert.throws(() => make(...args), { message: new RegExp(`^Argument a: .*${fault.source}`) });
    }
  });
});

describe('the set-up file', () => {
  const fileOf = (text) => new SetupFile('a.cl.run.json', text);
  const EDITED =
    '\uFEFF{\r\n  // mine\r\n  "k": {\r\n    "global": [8, 8], // square\r\n    "arguments": { "n": { "value": 9007199254740993 }, },\r\n  },\r\n  "other": { "local": 2 }\r\n}';

  it('reads a file as people edit it', () => {
    assert.deepEqual(fileOf(EDITED).read('k'), {
      global: '8, 8',
      arguments: { n: { value: '9007199254740993' } },
    });
    assert.deepEqual(fileOf('').read('k'), { arguments: {} });
  });

  it('saves a set-up, and keeps comments and other kernels', () => {
    const setup = {
      global: '8, 8',
      options: '-DNAME="é"',
      arguments: { n: { value: '9007199254740995' }, x: { fill: 'range', step: '2' } },
    };
    for (const before of ['', '// nothing yet\n', EDITED]) {
      assert.deepEqual(fileOf(fileOf(before).with('k', setup)).read('k'), setup);
    }
    const saved = fileOf(EDITED).with('k', setup);
    assert.match(saved, /\/\/ mine[^]*\/\/ square/);
    assert.equal(fileOf(saved).read('other').local, '2');
    assert.equal(fileOf(fileOf(saved).with('k', { ...setup, options: ' ' })).read('k').options, undefined);
  });

  it('names the line of a fault', () => {
    for (const [text, fault] of [
      ['{\n"k": {\n"global": 1 "local": 1}}', /line 3: comma expected/],
      ['{"k": {\n"globl": 1}}', /line 2: "globl" is not a setting\. Use one of: device, global/],
      ['{"k": {"arguments": {"a": {"fill": "zeros"}}}}', /line 1: .* constant, range, random, npy/],
      ['{"k": {},\n"k": {}}', /line 2: "k" is given twice/],
      ['[]', /an object is expected/],
      ['['.repeat(100_000), /nested too deep/],
    ]) {
      assert.throws(() => fileOf(text).with('k', {}), fault);
    }
  });
});

describe("Oclgrind's log", () => {
  it('groups repeats, and says when reports were left out', () => {
    const read = (item) =>
      `\nInvalid read of size 8 at local memory address 0x1${item}\n\tKernel: k\n\tEntity: Global(${item},0,0) Local(0,0,0)\n\tAt line 2 (column 30) of ./a.h:\n\t  x;\n\t\n`;
    const log = `${read(4)}${read(5)}\nOclgrind: 1000 errors generated - suppressing further errors\n\n`;
    assert.deepEqual(
      oclgrindProblems(log, [], (file, line) => ({ file, line })),
      [
        {
          severity: 'error',
          message: 'Out-of-bounds read of 8 bytes in local memory, by work-item (4,0,0). Reported 2 times.',
          location: { file: './a.h', line: 2 },
        },
        {
          severity: 'warning',
          message: 'Oclgrind stopped reporting after 1000 faults; there may be others.',
          location: null,
        },
      ],
    );
  });
});
