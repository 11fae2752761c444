import assert from 'node:assert/strict';
import { findKernels, readParameters } from '../../../extension/features/opencl/kernel/kernels';
import { SetupFile } from '../../../extension/features/opencl/kernel/setup-file';

const SOURCE =
  'kernel void saxpy(float a, global float* x, local float* spare) {}\nkernel void other(int n) {}';

function unusedIn(text) {
  const kernels = findKernels(SOURCE).map(({ name }) => name);
  return new SetupFile('k.cl.run.json', text)
    .unused('saxpy', kernels, readParameters(SOURCE, 'saxpy'))
    .map(({ line, message }) => `${line}: ${message}`);
}

describe('names in a kernel’s set-up file', () => {
  it('are reported with their lines if a run would ignore them', () => {
    const text = `{
      "saxyp": { "global": 8 },
      "saxpy": { "arguments": {
        "X": { "value": 1 },
        "a": { "fill": "random" },
        "x": { "max": 5 },
        "spare": { "value": 1 } } } }`;
    assert.deepEqual(unusedIn(text.replaceAll('\n', '\r\n')), [
      '2: "saxyp" is not a kernel of this file, which has saxpy, other.',
      '4: "X" is not an argument of saxpy, which has a, x, spare.',
      '5: "fill" has no effect on a: it is no buffer, and takes only a "value".',
      '6: "max" has no effect on x: give the "fill" that it belongs to.',
      '7: "value" has no effect on spare: local memory takes only a "count".',
    ]);
  });

  it('are not reported if they are valid, or left by the form from another fill', () => {
    const given = { a: { value: 2 }, x: { fill: 'range', step: 2, max: 5 }, spare: { count: 4 } };
    assert.deepEqual(unusedIn(JSON.stringify({ saxpy: { arguments: given }, other: { global: 1 } })), []);
    assert.deepEqual(unusedIn(''), []);
  });
});
