import assert from 'node:assert/strict';
import { readQueues } from '../../../extension/features/hangs/queues';
import { openRecording } from '../../../extension/recording/recording';
import { record } from '../../support/cli';
import { MPICH_5 } from '../../support/programs';

describe("a script's unreceived message", () => {
  it('is shown as its object, and not as the bytes of a pickle', async () => {
    const script =
      "from mpi4py import MPI; request = MPI.COMM_WORLD.isend({'loss': 0.5}, 0); import os; os._exit(0)";
    const { directory } = record([MPICH_5.python, '-c', script]);
    const { unreceived } = await readQueues(await openRecording(directory), null);
    assert.deepEqual(
      unreceived.rows.map(({ payload }) => payload),
      ["{'loss': 0.5}"],
    );
  });
});
