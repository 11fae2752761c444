import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { OPEN_MPI } from '../../support/programs';
import { recordProgram } from '../../support/recordings';

const BYTES = 300_001;

function expectedBytes(callNumber) {
  const bytes = Buffer.from(Array.from({ length: BYTES }, (_, index) => index % 251));
  for (let change = 0; 4 * change < callNumber; change++) bytes[1000 + change * 29_989] = 255;
  return bytes;
}

/** Returns the numbers of the calls whose buffers are there, once for each buffer, and the size on disk. */
async function recordAndCompare(...flags) {
  const { recording, directory } = await recordProgram(OPEN_MPI, 1, 'probe/unchanged.c', {
    flags: ['--capture', 'full', ...flags],
  });
  const { captures } = await recording.captures({ limit: Infinity });
  for (const capture of captures) {
    const expected = expectedBytes(capture.callNumber).subarray(0, capture.capturedSize);
    assert.ok(expected.equals(await recording.payload(capture)), `call ${capture.callNumber}`);
  }
  assert.ok(recording.snapshot.complete);
  const sizes = readdirSync(directory, { recursive: true }).map(
    (file) => statSync(path.join(directory, file)).size,
  );
  return { captures, size: sizes.reduce((sum, size) => sum + size, 0) };
}

describe('a buffer that has not changed', () => {
  it('is written once and shown for every call, while a change of one byte is seen', async () => {
    const { captures, size } = await recordAndCompare();
    assert.deepEqual(
      captures.map(({ capturedSize }) => capturedSize),
      Array(80).fill(BYTES),
    );
    // Ten versions, and the recording's other files.
    assert.ok(size > 10 * BYTES && size < 13 * BYTES, `${size} bytes`);
  });

  it('never refers to bytes that the budget has removed', async () => {
    const { captures } = await recordAndCompare('--budget', '4');
    assert.ok(captures.length < 80, 'nothing was removed');
    assert.deepEqual([captures[0].callNumber, captures.at(-1).callNumber], [1, 40]);
  });
});
