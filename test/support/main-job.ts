import assert from 'node:assert/strict';
import { callsByName } from '../../extension/core/totals';
import { openRecording } from '../../extension/recording/recording';
import { json, record } from './cli';
import { recordUnharmed, runBare } from './harmless';
import { compile, locationOf, scratch } from './programs';
import { capturesOf, sitesOf } from './recordings';

export const MAIN_JOB = 'platforms/main_job.c';
export const FORTRAN_MAIN_JOB = 'platforms/main_job.f90';

const STEPS = 10;
const CALLS = {
  MPI_Init: 1,
  MPI_Comm_rank: 1,
  MPI_Irecv: STEPS,
  MPI_Send: STEPS,
  MPI_Wait: STEPS,
  MPI_Allreduce: 1,
  MPI_Finalize: 1,
};

/** Runs `command`, which starts two ranks of the main job, with and without RankScope, and checks all that it shows. */
export async function assertMainJob(command, { source = MAIN_JOB, env = {} } = {}) {
  const { directory, stdout } = record(command, { cwd: scratch(), env });
  assert.match(stdout, /^sum 20$/m);
  assert.equal(stdout, runBare(command, { env }));
  return { ...(await assertMainJobRecorded(directory, source)), stdout };
}

/** Checks a recording of the main job: its calls, its buffers and its one finding. Returns the report. */
export async function assertMainJobRecorded(directory, source = MAIN_JOB) {
  const recording = await openRecording(directory);
  const { processes } = recording.snapshot;
  assert.deepEqual(
    processes.map((process) => [process.rank, Object.fromEntries(callsByName(process))]),
    [0, 1].map((rank) => [rank, CALLS]),
  );
  for (const process of processes) {
    const [{ site, bytesReceived }] = sitesOf(process, 'MPI_Irecv');
    assert.deepEqual([site.location, bytesReceived], [locationOf(source, ' RECEIVE'), STEPS * 24]);
    const other = 1 - process.rank;
    const halos = await capturesOf(recording, { sites: [site.key], processes: [process.id] }, Float64Array);
    assert.deepEqual(
      halos.map(({ peer, tag, values }) => [peer, tag, values]),
      Array.from({ length: STEPS }, (_, index) => [other, index + 1, [other, index + 1, -0.5]]),
    );
  }
  const report = json('report', directory);
  assert.deepEqual(
    report.findings.map(({ kind, severity, ranks, locations }) => [kind, severity, ranks, locations[0]]),
    [['reduction-nan', 'error', [1], locationOf(source, ' SUM')]],
  );
  assert.deepEqual([report.complete, report.gaps], [true, []]);
  return { ...report, directory };
}

/** Runs a correct program that leans on an MPI's constants, statuses and shared requests. */
export async function assertConstantsKnown(mpi, options = {}) {
  const { directory, stdout, findings, unchecked } = recordUnharmed(
    mpi.launch(2, compile('platforms/constants.c', mpi)),
    options,
  );
  assert.deepEqual([stdout, findings], ['copied 1, from 5 to 6\n', []]);
  assert.doesNotMatch(unchecked.join(), /cannot follow/);
  const recording = await openRecording(directory);
  const [first] = recording.snapshot.processes;
  assert.deepEqual(first.pendingRequests, []);
  const received = await capturesOf(recording, { processes: [first.id], direction: 'receive' });
  assert.deepEqual(
    received
      .filter(({ call }) => call !== 'MPI_Win_unlock_all')
      .map(({ call, operator, values }) => [call, operator?.name, values]),
    [
      ['MPI_Irecv', undefined, [1]],
      ['MPI_Irecv', undefined, [2]],
      ['MPI_Allreduce', 'MPI_MIN', [5]],
      ['MPI_Allreduce', 'MPI_MAX', [6]],
      ['MPI_Sendrecv', undefined, [1, 3]],
    ],
  );
}
