import assert from 'node:assert/strict';
import path from 'node:path';
import { openClProcessesOf } from '../../extension/features/opencl/processes';
import { openRecording } from '../../extension/recording/recording';
import { record } from '../support/cli';
import { recordUnharmed } from '../support/harmless';
import { compileOpenCl, CUDA_LOADER, withDrivers } from '../support/opencl';
import { assertOpenClMainJob } from '../support/opencl-main-job';
import { CACHE } from '../support/programs';
import { capturesOf } from '../support/recordings';

const DRIVER = path.join(CACHE, 'intel-opencl', 'lib', 'intel-ocl-cpu', 'libintelocl.so');
const PLATFORM = 'Intel(R) OpenCL';

describe("Intel's CPU runtime for OpenCL", () => {
  const env = withDrivers(DRIVER);

  it('runs the main job', () => assertOpenClMainJob(env, PLATFORM));

  it("runs it under the CUDA toolkit's loader", () =>
    assertOpenClMainJob({ ...env, LD_LIBRARY_PATH: path.dirname(CUDA_LOADER) }, PLATFORM));

  it('times launches whose events the program has released, and copies their buffer', async () => {
    const { directory } = recordUnharmed([compileOpenCl('counting.c'), 'ordered'], {
      env: { ...env, RANKSCOPE_WATCH_KERNELS: 'count' },
    });
    const [{ registry }] = await openClProcessesOf(await openRecording(directory));
    const { commands, snapshots } = registry.activity;
    assert.deepEqual(
      commands.map(({ seconds }) => seconds > 0),
      Array(22).fill(true),
    );
    assert.deepEqual(
      [...snapshots.values()].flat().map(({ skipped }) => Boolean(skipped)),
      Array(40).fill(false),
    );
  });

  // On Debian 12 the runtime needs a newer C++ library than Node has, so RankScope's own listing finds no platform.
  it('is not said to be missing when a job that used it fails', () => {
    const command = [compileOpenCl('stuck.c')];
    const { stderr } = record(command, { env, exitCode: 128 + 14 });
    assert.match(stderr, /Recorded \d+ calls of 1 rank/);
    assert.doesNotMatch(stderr, /no platform/);
  });

  it('shows no bytes of a write that was cancelled', async () => {
    const { directory } = record([compileOpenCl('staged_writes.c')], { env });
    const writes = (await capturesOf(await openRecording(directory), {}, Uint8Array))
      .filter(({ call }) => call === 'clEnqueueWriteBuffer')
      .sort((a, b) => a.callId - b.callId);
    const sent = Array.from({ length: 8 }, (_, write) => [1, 2, 3, 4].map((byte) => 10 * write + byte));
    assert.deepEqual(
      writes.map(({ values }) => values).filter((values) => values.length > 0),
      sent,
    );
  });
});
