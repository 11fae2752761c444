import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { verdictOf } from '../../../extension/features/jobs/editor/describe';
import { rankscope, record } from '../../support/cli';
import { sideBySide } from '../../support/hangs';
import { environmentIn, examine, gated, INSTALLED, startInstalled } from '../../support/installed';
import { newRecording, processesOf } from '../../support/processes';
import { BOTH_MPIS, compile, MPICH, scratch } from '../../support/programs';
import { inTerminal } from '../../support/terminal';

const parentOf = (pid) => Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);

function signalAll(pids, signal) {
  for (const pid of pids) {
    try {
      process.kill(Number(pid), signal);
    } catch (error) {
      // It has already gone with an earlier one.
      if (error.code !== 'ESRCH') throw error;
    }
  }
}

async function assertReportedAs(directory, gap) {
  const { findings, complete, gaps } = await examine(directory);
  assert.deepEqual([findings, complete], [[], false]);
  assert.match(gaps[0], gap);
}

for (const mpi of BOTH_MPIS) {
  describe(`a kill from outside on ${mpi.name}`, () => {
    async function killLauncher(wrapper, signal = 'SIGKILL') {
      const run = startInstalled([...wrapper, ...gated(mpi).command]);
      await run.ready(2);
      const parent = Number(/under (\d+)/.exec(run.stdout)[1]);
      process.kill(mpi === MPICH ? parentOf(parent) : parent, signal);
      await run.closed;
      assert.doesNotMatch(run.stderr, /No findings/);
      return run.directory;
    }
    async function pressCtrlC(prefix) {
      const env = environmentIn(scratch());
      const { job, shows } = await inTerminal([...prefix, ...gated(mpi).command], { env });
      await shows(/ready[^]*ready/);
      job.terminal.write('\x03');
      await job.ended;
      return job.directory;
    }

    sideBySide({
      'SIGKILL of the launcher': async () =>
        assertReportedAs(await killLauncher([]), /^The job was killed from outside by SIGKILL/),
      'SIGKILL of the launcher, in a script that then succeeds': async () =>
        assertReportedAs(await killLauncher(['sh', '-c', '"$@"; true', '-']), /^The launcher was killed/),
      ...(mpi === MPICH && {
        'SIGTERM to the launcher alone, which passes it on': async () =>
          assertReportedAs(await killLauncher([], 'SIGTERM'), /^SIGTERM from outside ended rank/),
      }),
      'SIGTERM to every process': async () => {
        const run = startInstalled(gated(mpi).command);
        await run.ready(2);
        signalAll([run.host.pid, ...processesOf(run.directory)], 'SIGTERM');
        assert.equal(await run.closed, 143);
        await assertReportedAs(run.directory, /^The job was killed from outside by SIGTERM/);
      },
      "Ctrl+C in the editor's terminal": async () =>
        assertReportedAs(await pressCtrlC([]), /^The job was interrupted by Ctrl\+C/),
      'Ctrl+C under rankscope run': async () => {
        const directory = newRecording();
        await pressCtrlC([INSTALLED, 'run', '--out', directory, '--']);
        await assertReportedAs(directory, /^The job was interrupted by Ctrl\+C/);
      },
    });
  });
}

describe('a signal from outside', () => {
  sideBySide({
    'hides no crash that came before it': async () => {
      const crash = MPICH.launch(2, compile('hangs/crashes.c', MPICH), 'fault');
      const run = startInstalled(['sh', '-c', '"$@"; echo ready; sleep 100', '-', ...crash]);
      await run.ready();
      run.host.kill('SIGTERM');
      await run.closed;
      const { findings } = await examine(run.directory);
      assert.match(findings[0].message, /^Rank 1 crashed with SIGSEGV/);
    },
    'to every process leaves the job its time to save its state': async () => {
      const script = `trap 'trap "" TERM; sleep 4; echo saved; exit' TERM; echo ready; while :; do sleep 0.1; done`;
      const run = startInstalled(['sh', '-c', script]);
      await run.ready();
      signalAll([run.host.pid, ...processesOf(run.directory)], 'SIGTERM');
      await run.closed;
      assert.equal(run.stdout, 'ready\nsaved\n');
    },
  });
});

describe('the summary of a job with no finding', () => {
  const greet = (exitCode) => MPICH.launch(2, compile('launch/greet.c', MPICH), `${exitCode}`);
  async function lastWords(command, exitCode) {
    const { directory, stderr } = record(command, { exitCode });
    const report = rankscope(['report', directory]).stdout.trimEnd().split('\n').at(-1);
    const editor = verdictOf(await examine(directory), { findings: [], unchecked: [], unfinished: [] }, true);
    assert.equal(editor, report);
    return { report, stderr };
  }

  it('is that it failed, if it did', async () => {
    const { report, stderr } = await lastWords(greet(7), 7);
    assert.match(report, /^The job failed with exit code 7/);
    assert.ok(stderr.includes(report));
  });

  it('is that its ranks failed, if a script hid that', async () => {
    const { report } = await lastWords(['sh', '-c', '"$@"; true', '-', ...greet(7)], 0);
    assert.match(report, /^2 ranks of the job failed/);
  });

  it('is "No findings." if it went well', async () => {
    assert.equal((await lastWords(greet(0), 0)).report, 'No findings.');
  });
});
