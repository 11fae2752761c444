import assert from 'node:assert/strict';
import { errorName } from '../../../extension/core/opencl-constants';
import { readLog } from '../../../extension/features/opencl/build-log';
import { MemoryUse } from '../../../extension/features/opencl/memory-use';
import { pictureOf } from '../../../extension/features/opencl/picture';
import { KernelSource } from '../../../extension/features/opencl/signature';

describe('OpenCL sources, logs and pictures', () => {
  it('reads parameters through macros, options, typedefs and attributes', () => {
    const source = new KernelSource(
      `typedef struct tag { half h; real r; } item; // kernel void no(int x)\r
       #define IN const __global\r
       __kernel __attribute__((reqd_work_group_size(8, 1, 1)))\r
       void k(IN item* restrict items, global float3 *v, local unsigned int t[], real x, read_only image2d_t i) {}\r
       kernel void none(void) {}`,
      '-cl-mad-enable -D real=double',
    );
    assert.deepEqual(
      source
        .parametersOf('k')
        .map((parameter) => [parameter.name, parameter.type, parameter.isLocal, parameter.layout()?.extent]),
      [
        ['items', 'item*', false, 16],
        ['v', 'float3*', false, 16],
        ['t', 'unsigned int*', true, 4],
        ['x', 'double', false, 8],
        ['i', 'image2d_t', false, undefined],
      ],
    );
    assert.deepEqual([source.parametersOf('none'), source.parametersOf('no')], [[], null]);
  });

  it("reads PoCL's and Clang's logs", () => {
    const log =
      'error: /c/tempfile_a.cl:2:10: bad\n<kernel>:3:1: warning: odd\n  x;\n./a.h:4:1: fatal error: gone\ninput.cl:1:1: note: see';
    assert.deepEqual(
      readLog(log).map(({ severity, file, line, message }) => [severity, file, line, message]),
      [
        ['error', null, 2, 'bad'],
        ['warning', null, 3, 'odd'],
        ['error', './a.h', 4, 'gone'],
      ],
    );
  });

  it('names error codes', () => {
    assert.deepEqual([-5, -19, -30, -54, -63, -71].map(errorName), [
      'CL_OUT_OF_RESOURCES',
      'CL_KERNEL_ARG_INFO_NOT_AVAILABLE',
      'CL_INVALID_VALUE',
      'CL_INVALID_WORK_GROUP_SIZE',
      'CL_INVALID_GLOBAL_WORK_SIZE',
      'CL_INVALID_SPEC_ID',
    ]);
  });

  it('draws one channel of floats in grey over its range, and BGRA in its colours', async () => {
    const draw = (image, data) =>
      pictureOf(image, data.byteLength, async (at, length) => new Uint8Array(data.buffer, at, length));
    const grey = await draw(
      { width: 3, channelOrder: 0x10b0, channelType: 0x10de },
      Float32Array.of(-2, 8, NaN),
    );
    assert.deepEqual(
      [grey.range, [...grey.rgba]],
      [
        [-2, 8],
        [0, 0, 0, 255, 255, 255, 255, 255, 0, 0, 0, 255],
      ],
    );
    const colour = await draw(
      { width: 1, channelOrder: 0x10b6, channelType: 0x10d2 },
      Uint8Array.of(1, 2, 3, 4),
    );
    assert.deepEqual([...colour.rgba], [3, 2, 1, 255]);
  });

  it('keeps a short peak of memory in a long job', () => {
    const memory = new MemoryUse();
    for (let second = 0; second < 10_000; second++) {
      const buffer = { properties: { size: second === 777 ? 999 : 8 }, parent: null };
      memory.change(buffer, 1, second * 1e6);
      memory.change(buffer, -1, second * 1e6 + 1);
    }
    assert.ok(memory.points.length <= 1000);
    assert.deepEqual(
      [memory.bytes, memory.peak, Math.max(...memory.points.map(({ most }) => most))],
      [0, 999, 999],
    );
  });
});
