import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { standingStalls } from '../../../extension/features/hangs/check-stall';
import { findStall } from '../../../extension/features/hangs/stall';
import { buildWaitGraph } from '../../../extension/features/hangs/wait-graph';
import { json } from '../../support/cli';
import { begin, sideBySide } from '../../support/hangs';
import { until } from '../../support/processes';
import { BOTH_MPIS, compile, locationOf, MPICH, OPEN_MPI, scratch, sourcePath } from '../../support/programs';

const SOURCE = 'hangs/stalls.c';
const start = (mpi, scenario, cwd?) => begin(mpi.launch(2, compile(SOURCE, mpi), scenario), { cwd });
const withoutLines = ({ message }) => message.replace(/ \([\w.]+:\d+\)/g, '');
const isTold = (job) => until(() => job.output.includes('[stall]'), 'the stall is printed');

/** Stops the job once `run` has told of its stall, and gives the one finding that then stands. */
async function stallOf(job, whileRunning = () => undefined) {
  try {
    await isTold(job);
    await whileRunning();
  } finally {
    job.host.kill('SIGTERM');
  }
  const { findings, output } = await job.ended;
  assert.deepEqual(
    findings.map(({ kind, severity, ranks }) => [kind, severity, ranks]),
    [['stall', 'warning', [0, 1]]],
    output,
  );
  assert.doesNotMatch(output, /withdrawn/);
  return findings[0];
}

/** `idle` says which ranks only poll or wait; null is a rank that is blocked for certain. */
async function assertNoStall(job, idle) {
  try {
    await job.watchUntil('the ranks are judged', (processes) => {
      assert.equal(findStall(processes), undefined);
      // A rank is at work until it first polls, which is not the verdict that is wanted.
      const hasWaited = processes.length === 2 && processes[0].until > 4;
      const isAsSaid = (process, rank) =>
        idle[rank] === null ? process.blockedState === 'blocked' : (process.idle && true) === idle[rank];
      return hasWaited && processes.every(isAsSaid);
    });
  } finally {
    job.release();
  }
  const { exitCode, findings, output } = await job.ended;
  assert.deepEqual([exitCode, findings], [0, []], output);
  assert.doesNotMatch(output, /\[stall\]|withdrawn/);
}

describe('a stall', () => {
  const polledTag = (mpi) => async () => {
    const source = 'cases/polled_tag.cpp';
    const job = begin(mpi.launch(2, compile(source, mpi)));
    const stall = await stallOf(job, async () => {
      const { phase, findings } = json('report', job.directory);
      assert.deepEqual([phase, findings.map(({ kind }) => kind)], ['running', ['stall']]);
      const recording = await job.watchUntil('both poll', (all) =>
        all.every(({ state }) => state === 'in-call'),
      );
      const { nodes, stalls } = buildWaitGraph(recording.snapshot, [], Date.now(), standingStalls(recording));
      assert.deepEqual([nodes.map(({ state }) => state), stalls.length], [['stalled', 'stalled'], 1]);
    });
    assert.equal(
      withoutLines(stall),
      'Rank 0 polls in MPI_Test on MPI_Irecv for rank 1, which polls in MPI_Test on MPI_Irecv for rank 0. ' +
        'Rank 1 sent a message with tag 0, but rank 0 asks for tag 50. ' +
        'This is very likely a hang, but not certain: a loop that polls may end by itself.',
    );
    const lines = ['MPI_Test', 'MPI_Irecv', 'MPI_Isend'].map((call) => locationOf(source, call));
    assert.deepEqual(stall.locations, lines);
    assert.deepEqual(
      stall.stacks.map(({ ranks, frames }) => [ranks, frames[0].location]),
      [[[0, 1], lines[0]]],
    );
  };

  sideBySide({
    ...Object.fromEntries(
      BOTH_MPIS.map((mpi) => [`is found in polled_tag.cpp on ${mpi.name}`, polledTag(mpi)]),
    ),

    'names the thread that keeps heartbeat.py from being certain': async () => {
      const job = begin(OPEN_MPI.launch(2, '/usr/bin/python3', sourcePath('cases/heartbeat.py')));
      assert.match((await stallOf(job)).message, /not certain: thread \d+ \(python3\) of rank 0 is asleep/);
    },

    'is found beside large transfers that have finished': async () => {
      assert.match(
        withoutLines(await stallOf(start(OPEN_MPI, 'halo'))),
        /^Rank 0 polls in MPI_Testall on MPI_Irecv/,
      );
    },

    'is withdrawn when the job moves': async () => {
      const job = start(OPEN_MPI, 'napping');
      await isTold(job).finally(job.release);
      const { exitCode, findings, output } = await job.ended;
      assert.deepEqual([exitCode, findings], [0, []], output);
      assert.match(output, /polls in MPI_Iprobe.* sent a message .* with tag 8[^]*The stall is withdrawn/);
    },

    'is not printed where it is suppressed': async () => {
      const cwd = scratch();
      writeFileSync(path.join(cwd, '.rankscope-suppress'), 'stall stalls.c\n');
      const job = start(OPEN_MPI, 'napping', cwd);
      await job.watchUntil('it is stored', (_, { stalls }) => stalls.length > 0).finally(job.release);
      assert.doesNotMatch((await job.ended).output, /\[stall\]|withdrawn/);
    },

    'is not a rank that polls while it computes': () =>
      assertNoStall(start(OPEN_MPI, 'computing'), [false, null]),
    'nor one that polls while another sleeps': () => assertNoStall(start(MPICH, 'sleeping'), [true, false]),
    'nor a wait beside a thread that computes': () => assertNoStall(start(MPICH, 'worker'), [false, null]),
    'nor a thread that polls while the main one sleeps': () =>
      assertNoStall(start(MPICH, 'listener'), [false, false]),
  });
});
