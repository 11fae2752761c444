import assert from 'node:assert/strict';
import { findDeadlock } from '../../../extension/features/hangs/deadlock';
import { findWaits, World } from '../../../extension/features/hangs';
import { begin, sideBySide } from '../../support/hangs';
import { BOTH_MPIS, compile, MPICH, OPEN_MPI, OPEN_MPI_5 } from '../../support/programs';

const SOURCE = 'hangs/more_waits.c';
const EXIT_DEADLOCK = 123;
const MPI_4 = [OPEN_MPI_5, MPICH];
/** This component takes a lock only when it must. MPICH waits in the lock call, which deadlock.test.ts covers. */
const LAZY_LOCKS = { on: [OPEN_MPI], env: { OMPI_MCA_osc: 'pt2pt' } };
const FOR_RECEIVER = 'for rank 1, which waits in MPI_Recv for rank 0\\.$';

/** `says` is the deadlock without its source lines. In the twin, rank 0 is blocked in `call`, for rank 1. */
const SCENARIOS = {
  // On two ranks Open MPI writes without the other, and waits when it closes the file.
  file: { on: BOTH_MPIS, call: 'MPI_File_(write_at_all|close)' },
  opening: { on: [OPEN_MPI], call: 'MPI_File_open', says: `^Rank 0 waits in MPI_File_open ${FOR_RECEIVER}` },
  group: {
    on: BOTH_MPIS,
    call: 'MPI_Comm_create_group',
    says: 'for rank 0\\. Rank 0 calls MPI_Comm_create_group with tag 5, but rank 1 with tag 6\\.$',
  },
  unlock: {
    ...LAZY_LOCKS,
    call: 'MPI_Win_unlock_all',
    says: `^Rank 0 waits in MPI_Win_unlock_all ${FOR_RECEIVER}`,
  },
  flush: { ...LAZY_LOCKS, call: 'MPI_Win_flush', says: `^Rank 0 waits in MPI_Win_flush ${FOR_RECEIVER}` },
  persistent: {
    on: MPI_4,
    call: 'MPI_Waitall',
    says: `^Rank 0 waits in MPI_Waitall on MPI_Barrier_init ${FOR_RECEIVER}`,
  },
  // Open MPI lets the sender go on. On MPICH it waits too, and either rank may be proved stuck first.
  partitioned: {
    on: MPI_4,
    call: 'MPI_Wait',
    says: 'on MPI_Precv_init for rank 1, which has already called MPI_Finalize|Rank 1 has not marked all its partitions ready',
  },
};

async function assertDeadlock(job, says) {
  const { exitCode, findings, output } = await job.ended;
  assert.deepEqual([exitCode, findings.map(({ kind }) => kind)], [EXIT_DEADLOCK, ['deadlock']], output);
  assert.match(findings[0].message.replace(/ \(\w+\.c:\d+\)/g, ''), new RegExp(says));
}

async function assertEndsWell(job, what, condition) {
  try {
    await job.watchUntil(what, (processes) => {
      assert.equal(findDeadlock(processes), undefined);
      return processes.length === 2 && condition(processes);
    });
  } finally {
    job.release();
  }
  const { exitCode, findings, output } = await job.ended;
  assert.deepEqual([exitCode, findings], [0, []], output);
}

describe('deadlocks in files, groups, lazy locks and the requests of MPI 4', () => {
  const cases = {};
  const start = (mpi, env, ...args) => begin(mpi.launch(2, compile(SOURCE, mpi), ...args), { env });
  for (const [name, { on, env, call, says }] of Object.entries(SCENARIOS)) {
    for (const mpi of on) {
      if (says) cases[`${name} on ${mpi.name}`] = () => assertDeadlock(start(mpi, env, name, 'hang'), says);
      cases[`the slow twin of ${name} on ${mpi.name}`] = () =>
        assertEndsWell(start(mpi, env, name, 'twin'), `rank 0 is blocked in ${call}`, (processes) => {
          const [wait] = findWaits(new World(processes));
          const awaited = wait?.waitsFor.flatMap(({ ranks }) => ranks).join();
          return (
            processes[0].blockedState === 'blocked' &&
            new RegExp(`^${call}$`).test(wait.call.site.call) &&
            awaited === '1'
          );
        });
    }
  }
  for (const mpi of BOTH_MPIS) {
    cases[`skipped_write.c on ${mpi.name}`] = () =>
      assertDeadlock(
        begin(mpi.launch(4, compile('cases/skipped_write.c', mpi))),
        '^Ranks 0, 1, 3 wait in MPI_File_write_at_all for rank 2, which waits in MPI_File_close for ranks 0, 1, 3\\.$',
      );
  }
  cases['a slow disk, under a collective write that does not wait for the others'] = () =>
    assertEndsWell(
      start(MPICH, {}, 'disk', 'twin'),
      'rank 0 writes while rank 1 is blocked',
      ([writer, other]) => writer.blockedState === 'file-io' && other.blockedState === 'blocked',
    );
  sideBySide(cases);
});
