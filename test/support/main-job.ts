import assert from 'node:assert/strict';
import { callsByName } from '../../extension/core/totals';
import { openRecording } from '../../extension/recording/recording';
import { json, record } from './cli';
import { runBare } from './harmless';
import { locationOf, scratch } from './programs';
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
  return assertMainJobRecorded(directory, source);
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
