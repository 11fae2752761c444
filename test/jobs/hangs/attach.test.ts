import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { CLI, json, rankscope } from '../../support/cli';
import { Debugging, endSessions } from '../../support/debugging';
import { newRecording, until, writeScript } from '../../support/processes';
import { BOTH_MPIS, compile, locationOf, MPICH, ROOT, scratch } from '../../support/programs';
import { lineOf, mainStacks, STAND, standing, standingStacks, startBare } from '../../support/stand';

const READER = path.join(ROOT, 'dist', 'native', 'rankscope-stacks');
const statusOf = (pid, field) =>
  new RegExp(`^${field}:\\s*(\\S+)`, 'm').exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1];
const isFree = (pid) =>
  readdirSync(`/proc/${pid}/task`).every(
    (id) => statusOf(id, 'TracerPid') === '0' && !/t/i.test(statusOf(id, 'State')),
  );

function attach(pid, exitCode = 0) {
  const directory = newRecording();
  const { status, stdout, stderr } = rankscope(['attach', `${pid}`, '--out', directory]);
  assert.equal(status, exitCode, stdout + stderr);
  assert.equal(existsSync(directory), exitCode === 0);
  return { directory, stdout, stderr };
}

for (const mpi of BOTH_MPIS) {
  describe(`attaching to a job of ${mpi.name}`, () => {
    let job, release, directory, stdout;
    before(async () => {
      const stand = standing(mpi);
      ({ release } = stand);
      // The wrapper has a rank's variables too.
      const wrapper = writeScript('#!/bin/sh\n"$@"\nexit $?\n');
      job = await startBare(mpi.launch(3, wrapper, ...stand.program), 3);
      ({ directory, stdout } = attach(mpi === MPICH ? job.pids[2] : job.child.pid));
    });
    after(() => (release(), job.exitCode));

    it('says who stands where, and who is the odd one out', () => {
      assert.deepEqual(stdout.split('\n').slice(3, 6), [
        `Ranks 0, 2 stand in MPI_Barrier (${lineOf('WAITS')}).`,
        `Rank 1 stays in newton (${lineOf('COMPUTES')}), running.`,
        'No rank was seen to move. The odd one out is rank 1.',
      ]);
    });

    it('leaves a recording with the stacks of all threads', () => {
      const stacks = json('stacks', directory);
      assert.deepEqual(mainStacks(stacks), standingStacks([0, 2]));
      const threadsIn = (name) =>
        stacks.filter(({ frames }) => frames.some((frame) => frame.function === name));
      assert.deepEqual(
        threadsIn('sleep_long').map(({ ranks, thread, cut }) => [ranks, thread > 0, cut]),
        [[[0], true, undefined]],
      );
      // This one is left asleep, and without its registers a frame of -O0 leads no further.
      assert.deepEqual(
        threadsIn('wait_for_events').map(({ cut }) => cut),
        [true],
      );
    });

    it('claims no counts, and passes no check', () => {
      const { complete, gaps, findings, ranks, attached } = json('report', directory);
      assert.deepEqual([complete, findings, attached.oddOnesOut], [false, [], [1]]);
      assert.match(gaps[0], /no call was counted/);
      assert.deepEqual(
        ranks.map(({ pid, calls, sites, moved, location }) => [pid, calls, sites, moved, location]),
        ['WAITS', 'COMPUTES', 'WAITS'].map((marker, rank) => [
          job.pids[rank],
          null,
          null,
          false,
          locationOf(STAND, marker),
        ]),
      );
      const report = rankscope(['report', directory, '--fail-on', 'error']);
      assert.deepEqual([report.status, report.stdout], [2, stdout]);
      const queues = rankscope(['queues', directory]);
      assert.equal(queues.status, 2);
      assert.match(queues.stderr, /holds only the stacks/);
    });

    it('leaves no rank stopped when the reader is killed while it holds them', async () => {
      for (let round = 0; round < 10; round++) {
        const reader = spawn(READER, ['read', '1000000', '0', '4000', ...job.pids.map(String)], {
          stdio: 'ignore',
        });
        await until(() => statusOf(job.pids[1], 'State') === 't', 'rank 1 is held');
        reader.kill('SIGKILL');
        await once(reader, 'exit');
        await until(() => job.pids.every(isFree), 'the ranks run', 10);
      }
      const host = spawn(process.execPath, [CLI, 'attach', `${job.pids[0]}`, '--out', newRecording()]);
      const children = () => readFileSync(`/proc/${host.pid}/task/${host.pid}/children`, 'utf8').split(' ');
      const reads = (pid) =>
        existsSync(`/proc/${pid}/cmdline`) && readFileSync(`/proc/${pid}/cmdline`).includes('\0read\0');
      let reader;
      await until(() => (reader = children().find((pid) => pid && reads(pid))), 'it samples');
      host.kill('SIGKILL');
      await until(() => !reads(reader) && job.pids.every(isFree), 'the reader has gone');
    });

    it('has disturbed no system call and lost no signal', async () => {
      release();
      assert.equal(await job.exitCode, 0, job.output);
      assert.equal(job.output.match(/^rank \d: 0 disturbed, 0 signals lost$/gm).length, 3, job.output);
    });
  });
}

describe('a stack that is read inside a PLT entry', () => {
  it('is whole', async () => {
    const flags = ['-no-pie', '-fno-pie', '-fcf-protection=none', '-Wl,-z,lazy'];
    const program = spawn(compile('hangs/in_plt.c', undefined, flags));
    try {
      await once(program.stdout, 'data');
      const { stdout } = spawnSync(READER, ['read', '5', '20', '4000', `${program.pid}`], {
        encoding: 'utf8',
      });
      const [{ cut, frames }] = JSON.parse(stdout.trim().split('\n').at(-1))[0].threads;
      // The entry, main, libc's two and _start.
      assert.deepEqual([cut, frames.length], [false, 5]);
    } finally {
      program.kill();
    }
  });
});

describe('a job that was attached to', () => {
  let job, release, directory, program;
  before(async () => {
    const stand = standing(MPICH);
    ({ release } = stand);
    program = path.join(scratch(), 'stand');
    copyFileSync(stand.program[0], program);
    job = await startBare(MPICH.launch(2, program, stand.program[1]), 2);
    ({ directory } = attach(job.child.pid));
  });
  after(async () => (await endSessions(), release(), job.exitCode));

  it('can be debugged, which keeps another reader out until the debugger has left', async () => {
    const debugging = await new Debugging().start('attach', { recording: directory });
    await debugging.expectAt(STAND, 'COMPUTES', 1);
    await debugging.stopped(0);
    const stops = debugging.events.filter(({ event }) => event === 'stopped');
    assert.deepEqual(
      stops.map(({ threadId, preserveFocusHint }) => [threadId, preserveFocusHint]),
      [
        [1, false],
        [2, true],
      ],
    );
    assert.equal(await debugging.value(1, '*flag == 0'), '1');
    assert.match(attach(job.pids[0], 2).stderr, /A debugger is attached \(gdb, pid \d+\).*detach it/);
    await debugging.end();
    await until(() => job.pids.every(isFree), 'the ranks run');
  });

  it('is refused to another user (skipped without root)', function () {
    if (process.getuid() !== 0) this.skip();
    // That user may read the checkout wherever it lies, but may trace nothing.
    const asNobody = ['--reuid=65534', '--inh-caps=+dac_read_search', '--ambient-caps=+dac_read_search'];
    const line = [process.execPath, CLI, 'attach', `${job.pids[0]}`];
    const { status, stderr } = spawnSync('setpriv', [...asNobody, ...line], {
      encoding: 'utf8',
      timeout: 100_000,
    });
    assert.equal(status, 2, stderr);
    assert.match(stderr, /The job is another user's \(uid 0\)\. Run RankScope as that user/);
  });

  it('is still unwound when its program has been deleted', () => {
    rmSync(program);
    assert.match(
      attach(job.child.pid).stdout,
      /Rank 0 stands in MPI_Barrier[^]*odd one out is rank 1[^]*Source lines .* are missing/,
    );
  });

  it('cannot be debugged once it has ended', async () => {
    release();
    assert.equal(await job.exitCode, 0, job.output);
    await assert.rejects(new Debugging().start('attach', { recording: directory }), /The job has ended/);
  });
});

describe('attaching to what is no job', () => {
  it('names the cause', async () => {
    const sleeper = spawn('sleep', ['100']);
    try {
      assert.match(attach(sleeper.pid, 2).stderr, /\(sleep\) is neither a launcher nor a rank/);
    } finally {
      sleeper.kill();
    }
    await once(sleeper, 'exit');
    assert.match(attach(sleeper.pid, 2).stderr, /No process has the pid/);
    assert.match(attach('mpirun', 2).stderr, /Give a process id/);
  });
});
