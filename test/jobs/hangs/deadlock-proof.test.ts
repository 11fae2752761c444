import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { findDeadlock } from '../../../extension/features/hangs/deadlock';
import { json } from '../../support/cli';
import { begin, sideBySide } from '../../support/hangs';
import { BOTH_MPIS, compile, MPICH, scratch } from '../../support/programs';

const SOURCE = 'harmless/not_stuck.c';
const EXIT_DEADLOCK = 123;

const isIn = (process, call) => process?.currentCalls.some(({ site }) => site.call === call);
const hasCalled = (process, call) => process?.sites.some(({ site }) => site.call === call);

/** Waits until rank 0 is known to be blocked while rank 1 is as `ready` says, with no deadlock on the way. */
function watchWait(job, ready) {
  return job.watchUntil('rank 0 waits', (processes) => {
    assert.equal(findDeadlock(processes), undefined);
    const [first, second] = processes;
    return isIn(first, 'MPI_Recv') && first.blockedState === 'blocked' && second && ready(second);
  });
}

async function assertEndsWell(job, watch, kinds = []) {
  try {
    await watch();
  } finally {
    job.release();
  }
  const { exitCode, findings, output } = await job.ended;
  assert.deepEqual([exitCode, findings.map(({ kind }) => kind)], [0, kinds], output);
}

for (const mpi of BOTH_MPIS) {
  const start = (scenario) => begin(mpi.launch(2, compile(SOURCE, mpi), scenario));
  const inCallback = (job, call, kinds) =>
    assertEndsWell(
      job,
      () => watchWait(job, (rank) => hasCalled(rank, call) && rank.state === 'running'),
      kinds,
    );
  const underTimer = (job) =>
    assertEndsWell(job, () => watchWait(job, (rank) => rank.blockedState === 'timer'));
  const isStopped = async (job) => {
    const { exitCode, output } = await job.ended;
    assert.equal(exitCode, EXIT_DEADLOCK, output);
  };

  describe(`what removes the proof of a deadlock on ${mpi.name}`, () => {
    sideBySide({
      'a callback of MPI_Finalize, whose send is counted': async () => {
        const job = start('finalize');
        await inCallback(job, 'MPI_Finalize');
        assert.equal(json('report', job.directory).ranks[1].calls.MPI_Send, 1);
      },
      'the same in Fortran': () =>
        inCallback(begin(mpi.launch(2, compile('harmless/not_stuck.f90', mpi))), 'MPI_Finalize'),
      'an error handler': () => inCallback(start('handler'), 'MPI_Recv', ['invalid-argument']),
      'an interval timer': () => underTimer(start('interval')),
      'a POSIX timer': () => underTimer(start('posix')),
      'an alarm, and then a jump out of the call': async () => {
        const job = start('alarm');
        await assertEndsWell(job, async () => {
          const recording = await watchWait(job, (rank) => rank.blockedState === 'timer');
          process.kill(recording.snapshot.processes[1].pid, 'SIGUSR1');
          await watchWait(job, (rank) => rank.state === 'running');
        });
      },
      'but not timers that have been cleared': () => isStopped(start('cleared')),
      'nor a callback that has returned': () => isStopped(start('finished-callback')),
    });
  });
}

describe('a function that the probe does not know', () => {
  it('removes the proof, and the report names it', async () => {
    const program = compile(SOURCE, MPICH);
    const [, name, file] = /(libmpich\.so\.\d+) => (\S+)/.exec(execFileSync('ldd', [program]).toString());
    // The new name has the old one's hash, so the library's symbol table stays sound.
    const renamed = readFileSync(file, 'latin1').replaceAll('MPI_Ssend\0', 'MPI_SsfMd\0');
    const folder = scratch('library');
    writeFileSync(path.join(folder, name), renamed, 'latin1');
    const job = begin(MPICH.launch(2, program, 'unknown'), { env: { LD_LIBRARY_PATH: folder } });
    await assertEndsWell(job, async () => {
      const recording = await watchWait(job, (rank) => rank.blockedState === 'unknown-call');
      process.kill(recording.snapshot.processes[1].pid, 'SIGUSR1');
    });
    const { complete, gaps } = json('report', job.directory);
    assert.equal(complete, false);
    assert.deepEqual(gaps, ['RankScope does not know MPI_SsfMd, so its calls on rank 1 are not counted.']);
  });
});
