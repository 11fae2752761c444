import assert from 'node:assert/strict';
import { callsByName } from '../../../extension/core/totals';
import { openRecording } from '../../../extension/recording/recording';
import { record } from '../../support/cli';
import { BOTH_MPIS, compile, locationOf, OPEN_MPI, sourcePath } from '../../support/programs';
import { capturesOf, recordProgram, sitesOf } from '../../support/recordings';

const SHARED = ['-shared', '-fPIC'];

for (const mpi of BOTH_MPIS) {
  describe(`languages on ${mpi.name}`, () => {
    for (const binding of [77, 90, 2008]) {
      it(`finds the user's lines and buffers behind the Fortran ${binding} binding`, async () => {
        const source = 'probe/bindings.f90';
        const buildFlags = [
          '-cpp',
          `-DBINDING=${binding}`,
          '-ffree-line-length-none',
          '-fallow-argument-mismatch',
          '-w',
        ];
        const { recording } = await recordProgram(mpi, 2, source, { buildFlags });
        const [process] = recording.snapshot.processes;
        assert.deepEqual(Object.fromEntries(callsByName(process)), {
          MPI_Init: 1,
          MPI_Comm_rank: 1,
          MPI_Irecv: 3,
          MPI_Isend: 3,
          MPI_Waitall: 3,
          MPI_Allreduce: 6,
          MPI_Allgatherv: 1,
          MPI_Finalize: 1,
        });
        const received = await capturesOf(
          recording,
          { processes: [process.id], direction: 'receive' },
          Float64Array,
        );
        assert.deepEqual(
          received.slice(6, 9).map(({ site, datatype, values }) => [site.location, datatype.name, values]),
          [
            [locationOf(source, '! RECEIVE'), 'MPI_DOUBLE_PRECISION', [1.5, 3]],
            [locationOf(source, '! SUM'), 'MPI_DOUBLE_PRECISION', [2, 6]],
            [locationOf(source, '! LARGEST'), 'MPI_DOUBLE_PRECISION', [1.5, 3]],
          ],
        );
      });
    }

    it('follows C++ threads that call MPI at once', async () => {
      const { recording } = await recordProgram(mpi, 2, 'probe/threads.cpp', { buildFlags: ['-pthread'] });
      const receiver = recording.snapshot.processes[1];
      const [{ site, calls, bytesReceived }] = sitesOf(receiver, 'MPI_Irecv');
      assert.deepEqual([site.location, calls, bytesReceived], [locationOf('probe/threads.cpp'), 600, 2400]);
      const threadOf = ({ communicator }) =>
        receiver.communicators.findIndex(({ id }) => id === communicator.id) - 2;
      const received = await capturesOf(recording, { direction: 'receive' });
      assert.equal(new Set(received.map(({ values }) => values[0])).size, 600);
      for (const capture of received)
        assert.deepEqual(capture.values, [1000 * threadOf(capture) + capture.tag]);
    });

    it('sees an MPI that is loaded late and privately, as Java and Python load it', async () => {
      const library = compile('cases/minloc_tie.c', mpi, SHARED);
      const { directory, stdout } = record(mpi.launch(2, compile('probe/late_loader.c'), library));
      assert.match(stdout, /rank 0: 1.5 at 1/);
      const { processes } = (await openRecording(directory)).snapshot;
      const lines = processes.map((process) => sitesOf(process, 'MPI_Allreduce')[0].site.location);
      assert.deepEqual(lines, [locationOf('cases/minloc_tie.c'), locationOf('cases/minloc_tie.c')]);
    });

    it('leaves another profiling library in its place', async () => {
      const buildFlags = [compile('probe/other_tool.c', mpi, SHARED)];
      const { recording, stdout } = await recordProgram(mpi, 1, 'cases/minloc_tie.c', { buildFlags });
      assert.match(stdout, /the other tool saw it/);
      assert.equal(callsByName(recording.snapshot.processes[0]).get('MPI_Allreduce'), 1);
    });
  });
}

describe('mpi4py', () => {
  it('records buffer and pickled calls', async () => {
    const { directory, stdout } = record(
      OPEN_MPI.launch(2, '/usr/bin/python3', sourcePath('probe/arrays.py')),
    );
    assert.equal(stdout.match(/pickled/g).length, 2);
    const recording = await openRecording(directory);
    const [first] = recording.snapshot.processes;
    const sites = sitesOf(first, 'MPI_Allreduce').map(({ site }) => site.key);
    const sums = await capturesOf(recording, { sites, processes: [first.id] }, Float64Array);
    assert.deepEqual(
      sums.map(({ values }) => values),
      [
        [1, 0.25],
        [3, 0.5],
      ],
    );
    assert.ok(callsByName(first).get('MPI_Bcast') > 0);
    assert.equal(recording.snapshot.complete, true);
  });
});
