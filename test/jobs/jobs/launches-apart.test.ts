import assert from 'node:assert/strict';
import path from 'node:path';
import { begin, sideBySide } from '../../support/hangs';
import { membersOf, MEMBER, scriptOf } from '../../support/launches';
import { writeScript } from '../../support/processes';
import { ALL_MPIS, compile, MPICH, MPICH_5 } from '../../support/programs';

/** In each launch one rank waits for the other. Mixed by their order of starting, the waiting two are a deadlock. */
async function assertApart(launch) {
  const job = begin(scriptOf(launch('late1', '0', '400'), '&', launch('late0', '600', '200'), '& wait'));
  const waiting = (processes) =>
    processes.filter(({ currentCalls }) => currentCalls[0]?.site.call === 'MPI_Recv').length === 2;
  const recording = await job.watchUntil('a rank of each launch waits', waiting);
  job.release();
  const { exitCode, findings, output } = await job.ended;
  assert.deepEqual({ exitCode, findings }, { exitCode: 0, findings: [] }, output);
  const snapshot = await recording.refresh();
  assert.deepEqual(membersOf(snapshot).sort(), ['late0 late0', 'late1 late1']);
  assert.deepEqual(snapshot.gaps, []);
}

describe('launches that one script starts side by side', () => {
  const wrapper = writeScript('#!/bin/sh\n"$@"\nexit $?\n');
  const gforker = path.join(path.dirname(MPICH_5.launch(1)[0]), 'mpiexec.gforker');
  sideBySide({
    ...Object.fromEntries(
      ALL_MPIS.map((mpi) => [
        `${mpi.name}: are kept apart, behind wrapper scripts too`,
        () => assertApart((...words) => mpi.launch(2, wrapper, compile(MEMBER, mpi), ...words)),
      ]),
    ),
    'are kept apart by a launcher that does not name them': () =>
      assertApart((...words) => [gforker, '-n', '2', compile(MEMBER, MPICH_5), ...words]),
    'are kept apart when Hydra is reached through a port': () =>
      assertApart((...words) =>
        MPICH.launch(2, wrapper, compile(MEMBER, MPICH), ...words).toSpliced(1, 0, '-pmi-port'),
      ),
    "are kept apart inside another MPI's launch": () =>
      assertApart((...words) => [
        ...['env', 'OMPI_COMM_WORLD_SIZE=2', 'OMPI_COMM_WORLD_RANK=0', 'PMIX_NAMESPACE=outer'],
        ...MPICH.launch(2, compile(MEMBER, MPICH), ...words),
      ]),
  });
});
