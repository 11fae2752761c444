import assert from 'node:assert/strict';
import { Timeline } from '../../../extension/features/timeline/timeline';
import { readWaiting } from '../../../extension/features/timeline/waiting-report';
import { openRecording } from '../../../extension/recording/recording';
import { begin, sideBySide } from '../../support/hangs';
import { MEMBER, scriptOf } from '../../support/launches';
import { until } from '../../support/processes';
import { compile, locationOf, MPICH, OPEN_MPI } from '../../support/programs';
import { sitesOf } from '../../support/recordings';

const member = (mpi, mode) => mpi.launch(2, compile(MEMBER, mpi), mode);
const inCall = (call) => (process) => process.currentCalls[0]?.site.call === call;

async function assertStopsOnlyTheStuck(mpi, first, second) {
  const job = begin(
    scriptOf(
      member(mpi, 'late1'),
      '&',
      member(mpi, first),
      ';',
      member(mpi, second),
      '; echo script goes on; wait',
    ),
  );
  await until(() => job.output.includes('script goes on'), 'both deadlocks are stopped', 90);
  job.release();
  const { exitCode, findings, output } = await job.ended;
  assert.equal(exitCode, 123, output);
  assert.match(output, /^late1 done$/m);
  const { processes, description } = (await openRecording(job.directory)).snapshot;
  const worldOf = (mode) => processes.find(({ mpi }) => mpi.command[1] === mode).world;
  assert.deepEqual(
    findings.map(({ kind, worlds, locations }) => ({ kind, worlds, locations })),
    [{ kind: 'deadlock', worlds: [first, second].map(worldOf), locations: [locationOf(MEMBER, '// STUCK')] }],
  );
  assert.deepEqual([description.end.reason, description.end.exitCode], ['exited', 0]);
  assert.ok(
    output.includes(`Launch ${worldOf(second)} (member ${second}) is deadlocked, and is being stopped`),
    output,
  );
  assert.match(output, /RankScope stopped launches \d, \d because of a deadlock/);
}

describe('a stuck launch', () => {
  sideBySide({
    'mpich: is stopped alone, and so is a later one that ignores SIGTERM': () =>
      assertStopsOnlyTheStuck(MPICH, 'stuck', 'stuck-deaf'),
    'openmpi: is stopped alone, and no crash is seen in a handler that aborts': () =>
      assertStopsOnlyTheStuck(OPEN_MPI, 'stuck-aborting', 'stuck'),

    async 'has waited for the missing rank until the time limit'() {
      const job = begin(member(MPICH, 'slow'), { flags: ['--timeout', '10'] });
      const { exitCode, findings, output } = await job.ended;
      assert.deepEqual({ exitCode, findings }, { exitCode: 124, findings: [] }, output);
      assert.match(output, /rank 0: in MPI_Barrier \(member.c:\d+\); waited [\d.]+ m?s for rank 1\n/);
      const recording = await openRecording(job.directory);
      const [waiter] = recording.snapshot.processes;
      const [{ seconds }] = sitesOf(waiter, 'MPI_Barrier');
      assert.ok(waiter.currentCalls[0].since + seconds >= 10, `${seconds}`);
      const [longest] = (await readWaiting(recording)).sites;
      assert.deepEqual(
        [longest.call, longest.judgedCalls, longest.waitedFor],
        ['MPI_Barrier', 1, [{ rank: 1, seconds }]],
      );
    },

    async 'has waited until it was killed, however long the script goes on'() {
      const job = begin(scriptOf(member(MPICH, 'slow'), '; sleep 3; until [ -e go ]; do sleep 0.1; done'));
      const live = await job.watchUntil('rank 0 waits', (processes) => processes.some(inCall('MPI_Barrier')));
      const secondsIn = ({ processes }) => sitesOf(processes[0], 'MPI_Barrier')[0].seconds;
      const [earlier, later] = [secondsIn(live.snapshot), secondsIn(await live.refresh())];
      assert.ok(later > earlier);
      process.kill(live.snapshot.processes[0].pid, 'SIGKILL');
      await until(
        async () => (await live.refresh()).processes.every(({ state }) => state === 'killed'),
        'all are gone',
      );
      const goneAt = (Date.now() - Date.parse(live.snapshot.description.startedAt)) / 1000;
      job.release();
      await job.ended;
      const recording = await openRecording(job.directory);
      const { since } = recording.snapshot.processes[0].currentCalls[0];
      const end = since + secondsIn(recording.snapshot);
      assert.ok(since + later < end && end <= goneAt, `${since + later} < ${end} <= ${goneAt}`);
      const timeline = new Timeline(recording);
      assert.ok(Math.abs((await timeline.read({}, () => timeline.extent.to)) - end) < 1e-6);
    },
  });
});
