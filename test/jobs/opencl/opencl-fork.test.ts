import assert from 'node:assert/strict';
import { openRecording } from '../../../extension/recording/recording';
import { json, record } from '../../support/cli';
import { compile, locationOf, MPICH, sourcePath } from '../../support/programs';
import { capturesOf } from '../../support/recordings';

describe('a forked child', () => {
  it('has a record of its own once it calls OpenCL, and leaves its parent’s alone', () => {
    const job = record(MPICH.launch(1, compile('opencl/workers.c', MPICH, ['-lOpenCL'])));
    const { ranks, findings, complete } = json('report', job.directory);
    assert.deepEqual(
      ranks.map(({ calls }) => calls),
      [
        { MPI_Init: 1, MPI_Comm_rank: 1, MPI_Finalize: 1, clGetPlatformIDs: 2 },
        {
          clGetPlatformIDs: 2,
          clGetDeviceIDs: 1,
          clCreateContext: 1,
          clCreateBuffer: 1,
          clReleaseContext: 1,
        },
        { clGetPlatformIDs: 1 },
      ],
    );
    assert.deepEqual(
      findings.map(({ kind, severity, locations }) => [kind, severity, locations]),
      [['opencl-error', 'error', [locationOf('opencl/workers.c')]]],
    );
    assert.equal(complete, true);
  });

  it('may use inherited objects, and return from the call in which it was forked', () => {
    const job = record([compile('opencl/inherited.c', undefined, ['-lOpenCL'])]);
    const { ranks, findings, complete } = json('report', job.directory);
    assert.deepEqual([ranks[0].calls.clReleaseMemObject, ranks[0].calls.clReleaseContext], [1, 1]);
    assert.deepEqual(ranks[1].calls, { clCreateBuffer: 1, clReleaseMemObject: 1, clReleaseContext: 1 });
    assert.deepEqual([findings, complete], [[], true]);
  });

  it('is observed as a worker of Python’s multiprocessing', async () => {
    const { directory, stdout } = record(['/usr/bin/python3', sourcePath('opencl/pool.py')]);
    assert.equal(stdout, '[7, 8]\n');
    const reads = (await capturesOf(await openRecording(directory))).filter(
      ({ call }) => call === 'clEnqueueReadBuffer',
    );
    assert.deepEqual(reads.flatMap(({ values }) => values).sort(), [7, 8]);
    assert.equal(new Set(reads.map(({ process }) => process.pid)).size, 2);
    const { findings, complete } = json('report', directory);
    assert.deepEqual([findings.filter(({ severity }) => severity !== 'info'), complete], [[], true]);
  });
});
