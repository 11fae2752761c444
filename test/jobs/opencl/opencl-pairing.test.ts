import assert from 'node:assert/strict';
import { groupBy } from '../../../extension/core/collections';
import { DeviceMemory } from '../../../extension/features/opencl/device-memory';
import { SnapshotStore } from '../../../extension/features/opencl/io/snapshots';
import { OPEN_MPI } from '../../support/programs';
import { capturesOf, recordProgram } from '../../support/recordings';

describe('Device Memory across ranks', () => {
  it('pairs buffers by kernel argument, whatever other buffers a rank has created', async () => {
    const { recording, directory } = await recordProgram(OPEN_MPI, 2, 'opencl/uneven_buffers.c', {
      buildFlags: ['-lOpenCL'],
      env: { RANKSCOPE_WATCH_KERNELS: 'relax,edge' },
    });
    const memory = new DeviceMemory(recording, new SnapshotStore(directory));
    await memory.update();
    const sites = groupBy(await capturesOf(memory.recording), ({ site }) => site.key);
    const contents = [...sites.values()].map((captures) =>
      [...new Set(captures.map(({ rank, values }) => `rank ${rank} holds ${values}`))].sort().join(', '),
    );
    assert.deepEqual(contents.sort(), [
      'rank 0 holds 1, rank 1 holds 1',
      'rank 0 holds 2, rank 1 holds 2',
      'rank 0 holds 9',
    ]);
  });
});
