import assert from 'node:assert/strict';
import { openRecording } from '../../../extension/recording/recording';
import { record } from '../../support/cli';
import { compileOpenCl } from '../../support/opencl';
import { capturesOf } from '../../support/recordings';

describe('an OpenCL write whose source is filled later', () => {
  it('shows the bytes that the device got, or none', async () => {
    const { directory, stdout } = record([compileOpenCl('staged_writes.c')]);
    const sent = Array.from({ length: 8 }, (_, write) => [1, 2, 3, 4].map((byte) => 10 * write + byte));
    assert.equal(stdout.trim(), sent.slice(0, 7).flat().join(' '));
    const writes = (await capturesOf(await openRecording(directory), {}, Uint8Array))
      .filter(({ call }) => call === 'clEnqueueWriteBuffer')
      .sort((a, b) => a.callId - b.callId);
    assert.deepEqual(
      writes.map(({ size, values }) => [size, values]),
      [...sent, []].map((values) => [4, values]),
    );
  });
});
