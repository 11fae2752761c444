import assert from 'node:assert/strict';
import { activitiesOf } from '../../../extension/features/hangs/where';
import { startJob } from '../../../extension/launch/job';
import { openRecording } from '../../../extension/recording/recording';
import { json, rankscope, record } from '../../support/cli';
import { newRecording, until, writeScript } from '../../support/processes';
import { BOTH_MPIS, compile, JOB_ENVIRONMENT, locationOf, MPICH } from '../../support/programs';
import { capturesOf, sitesOf } from '../../support/recordings';

for (const mpi of BOTH_MPIS) {
  describe(`a running job on ${mpi.name}`, () => {
    const line = (marker) => `stuck.c:${locationOf('probe/stuck.c', marker).line}`;
    let job, recording;
    const once = (condition, what) => until(async () => condition(await recording.refresh()), what);

    before(async () => {
      job = await startJob({
        command: mpi.launch(3, compile('probe/stuck.c', mpi)),
        cwd: '.',
        env: JOB_ENVIRONMENT,
        capture: 'sampled',
        directory: newRecording(),
        timeoutSeconds: 100,
        streams: 'inherit',
      });
      recording = await openRecording(job.directory);
    });
    after(() => job.stop());

    it('shows a blocked call with its data, and a polling loop with its request', async () => {
      const expected = [
        `in MPI_Ssend (${line('BLOCKS')}), peer 2, tag 7`,
        `polling with MPI_Test (${line('POLLS')}), peer any`,
      ];
      await once(
        ({ processes }) =>
          expected.every(
            (text, rank) => activitiesOf(processes).get(processes[rank])?.split(';')[0] === text,
          ),
        'both calls',
      );
      const { phase, complete, processes } = recording.snapshot;
      assert.deepEqual([phase, complete], ['running', false]);
      const pending = processes[1].pendingRequests.map(({ site, peer, tag }) => [site.location, peer, tag]);
      assert.deepEqual(pending, [[locationOf('probe/stuck.c', 'PENDING'), 'any', 8]]);
      const sent = await capturesOf(recording, { processes: [processes[0].id] });
      assert.deepEqual(
        sent.map(({ values }) => values),
        [[42]],
      );
    });

    it('keeps whole buffers at a site while it is watched', async () => {
      await once(
        ({ processes }) => processes[2] && sitesOf(processes[2], 'MPI_Sendrecv').length > 0,
        'the site',
      );
      const { key } = sitesOf(recording.snapshot.processes[2], 'MPI_Sendrecv')[0].site;
      const newestHas = (size) =>
        once(async () => {
          const { captures } = await recording.captures({ sites: [key], newestFirst: true, limit: 1 });
          return captures[0]?.capturedSize === size;
        }, `a capture of ${size} bytes`);
      await newestHas(65_536);
      await recording.watch(key, true);
      await newestHas(8 << 20);
      await recording.watch(key, false);
      await newestHas(65_536);
    });

    it('counts the moves of each rank without a refresh, and takes no poll for one', async () => {
      const countOnceKnown = async () => {
        let moves;
        await once(async () => (moves = await recording.countMoves()).length > 0, 'nothing new');
        return recording.snapshot.processes.map(({ id }) => moves[id]);
      };
      const pollsSoFar = ({ processes }) => sitesOf(processes[1], 'MPI_Test')[0].calls;
      const before = await countOnceKnown();
      const polls = pollsSoFar(await recording.refresh());
      await once((snapshot) => pollsSoFar(snapshot) > polls, 'a further poll');
      await until(async () => (await countOnceKnown())[2] > before[2], 'a further message');
      assert.deepEqual((await countOnceKnown()).slice(0, 2), before.slice(0, 2));
    });

    it('still shows where a rank was once the job is stopped', async () => {
      await job.stop();
      const { gaps, complete, processes } = await recording.refresh();
      assert.deepEqual([complete, gaps], [false, ['The job was stopped before its end.']]);
      assert.deepEqual([processes[0].state, processes[0].currentCalls[0].site.call], ['killed', 'MPI_Ssend']);
    });
  });

  describe(`a job whose rank is killed on ${mpi.name}`, () => {
    it('keeps all that was written, and is not complete', () => {
      const directory = newRecording();
      const command = mpi.launch(2, compile('probe/crash.c', mpi));
      const { status } = rankscope(['run', '--out', directory, '--timeout', '60', '--', ...command]);
      const { complete, exitCode, ranks } = json('report', directory);
      assert.notEqual(status, 0);
      assert.deepEqual(
        [complete, exitCode, ranks[1].state, ranks[1].calls.MPI_Barrier],
        [false, status, 'killed', 1],
      );
      const sums = json('buffers', directory).filter(({ direction }) => direction === 'receive');
      assert.deepEqual(
        sums.map(({ elements }) => elements),
        [[1], [1]],
      );
    });
  });
}

describe('a script that launches twice', () => {
  it('has two worlds', () => {
    const launch = MPICH.launch(2, compile('cases/minloc_tie.c', MPICH)).join(' ');
    const { directory } = record([writeScript(`#!/bin/sh\n${launch}\n${launch}\n`)]);
    const { ranks, complete } = json('report', directory);
    assert.deepEqual(
      [complete, ranks.map(({ world, rank }) => `${world}/${rank}`)],
      [true, ['0/0', '0/1', '1/0', '1/1']],
    );
  });
});
