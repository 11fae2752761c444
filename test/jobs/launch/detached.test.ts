import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { activityOf, summaryOf } from '../../../extension/features/jobs/editor/describe';
import { OutputText } from '../../../extension/features/jobs/io/output-text';
import { DetachedJob } from '../../../extension/launch/detached/detached-job';
import { findOtherFile } from '../../../extension/launch/own-files';
import { readHostFile } from '../../../extension/recording/host-file';
import { readManifest } from '../../../extension/recording/manifest';
import { openRecording } from '../../../extension/recording/recording';
import { diskUse } from '../../support/budget';
import { json, rankscope } from '../../support/cli';
import { sideBySide } from '../../support/hangs';
import { examine } from '../../support/installed';
import { newRecording, processesOf, until } from '../../support/processes';
import { compile, JOB_ENVIRONMENT, MPICH, OPEN_MPI, ROOT, scratch } from '../../support/programs';
import { inTerminal } from '../../support/terminal';

function startFor(command, options = {}) {
  const request = { command, cwd: scratch(), env: { ...JOB_ENVIRONMENT, ANSWER: '42' } };
  const all = { ...request, capture: 'sampled', directory: newRecording(), timeoutSeconds: 100, ...options };
  return { options: all, size: { columns: 91, rows: 17 }, request };
}

/** Starts a job from a process that is then killed, with its whole group. */
async function leaveBehind(command, options = {}) {
  const start = startFor(command, options);
  const args = ['--import', 'tsx', 'test/support/window.ts', JSON.stringify(start)];
  const window = spawn(process.execPath, args, { cwd: ROOT, detached: true });
  await once(window.stdout, 'data');
  process.kill(-window.pid, 'SIGKILL');
  await once(window, 'close');
  const { directory, cwd } = start.options;
  return { directory, cwd, host: await readHostFile(directory) };
}

function watch(job) {
  let output = '';
  job.terminal.onOutput((text) => (output += text));
  return (pattern) => until(() => pattern.test(output), `the terminal shows ${pattern}`);
}

function isAlive(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

async function assertNothingLeft(directory, host) {
  await until(() => !isAlive(host.pid), 'the host has ended');
  assert.deepEqual([processesOf(directory), existsSync(host.sockets)], [[], false]);
  assert.deepEqual([await readHostFile(directory), await findOtherFile(directory)], [undefined, undefined]);
}

describe('a job whose window is gone', () => {
  sideBySide({
    'is found by two others, which both see, type and can stop it': async () => {
      const script = 'echo early $ANSWER; setsid sleep 100 & while read a; do echo got $a $(stty size); done';
      const { directory, host } = await leaveBehind(['sh', '-c', script]);
      const [first, second] = [await DetachedJob.find(directory), await DetachedJob.find(directory)];
      const both = [watch(first), watch(second)];
      assert.equal(second.request.env.ANSWER, '42');
      first.terminal.write('é\r');
      for (const shows of both) await shows(/^early 42[^]*got é 17 91|^é[^]*early 42[^]*got é 17 91/);
      second.terminal.resize(60, 30);
      second.terminal.write('b\r');
      for (const shows of both) await shows(/got b 30 60/);
      await second.stop();
      assert.equal((await first.ended).reason, 'stopped');
      await assertNothingLeft(directory, host);
      assert.equal(await DetachedJob.find(directory), undefined);
    },
    'is not held up by its output, which keeps to the budget, and has its end recorded': async () => {
      const script = 'until [ -e go ]; do sleep 0.1; done; seq 400000; exit 3';
      const { directory, cwd, host } = await leaveBehind(['sh', '-c', script], { budgetMiB: 2 });
      writeFileSync(path.join(cwd, 'go'), '');
      await assertNothingLeft(directory, host);
      assert.equal((await readManifest(directory)).end.exitCode, 3);
      const { text, leftOut } = json('output', directory);
      assert.match(
        text,
        /^1\n2\n[\d\n]+\[RankScope: 2\.9\d? MiB of the job's output is left out.*\n[\d\n]+\n400000\n$/,
      );
      assert.ok(leftOut > 3e6 && diskUse(directory) < 0.1);
      assert.match(
        rankscope(['output', directory, '--by-rank']).stderr,
        /did not say which rank.*--tag-output/,
      );
    },
    'has its deadlock proved and its stacks read and stored': async () => {
      const command = MPICH.launch(2, compile('hangs/waits.c', MPICH), 'tag', 'hang');
      const { directory, host } = await leaveBehind(command);
      await until(() => existsSync(path.join(directory, 'deadlocks.json')), 'the deadlock is stored');
      const recording = await openRecording(directory);
      const stacks = await recording.stacks(recording.snapshot.processes);
      assert.deepEqual(
        stacks.map(({ threads }) => threads[0].frames.length > 0),
        [true, true],
      );
      process.kill(host.pid, 'SIGTERM');
      await assertNothingLeft(directory, host);
      const { findings, description } = await examine(directory);
      assert.deepEqual([findings[0].kind, description.end.killed.signal], ['deadlock', 'SIGTERM']);
      assert.ok((await recording.storedStacks()).samples.length > 0);
    },
    'keeps its time limit': async () => {
      const { directory, host } = await leaveBehind(['sleep', '100'], { timeoutSeconds: 4 });
      await until(async () => (await readManifest(directory)).end, 'the job has ended');
      assert.equal((await readManifest(directory)).end.reason, 'timeout');
      if (host) await assertNothingLeft(directory, host);
    },
  });
});

describe('a detached job', () => {
  sideBySide({
    'that cannot start says why, and leaves no recording': async () => {
      const start = startFor(['./missing']);
      await assert.rejects(DetachedJob.start(start), {
        name: 'UserError',
        message: /missing does not exist/,
      });
      assert.equal(existsSync(start.options.directory), false);
    },
    'ends if its host is killed': async () => {
      const job = await DetachedJob.start(startFor(['sleep', '100']));
      const { pid, sockets } = await readHostFile(job.directory);
      process.kill(pid, 'SIGKILL');
      await job.ended;
      rmSync(sockets, { recursive: true });
      assert.match(job.notices[0], /hosted the job was killed/);
      await until(() => processesOf(job.directory).length === 0, 'the job has gone');
    },
    'has the environment and descriptors of any other, and shows what it leaves running': async () => {
      const look =
        'env | grep -E "^(ELECTRON|NODE_CHANNEL)"; ls /proc/$$/fd; test -t 0 -a -t 1 -a -t 2 && echo tty';
      const start = startFor(['sh', '-c', `${look}; (until [ -e go ]; do sleep 0.1; done; echo late) &`]);
      const job = await DetachedJob.start(start);
      const shows = watch(job);
      await job.ended;
      const host = await readHostFile(job.directory);
      writeFileSync(path.join(start.options.cwd, 'go'), '');
      await shows(/^0\s+1\s+2\s+tty\s+late/);
      await assertNothingLeft(job.directory, host);
    },
  });
});

describe('output by rank', () => {
  const script =
    'R=$PMI_RANK$OMPI_COMM_WORLD_RANK; printf "é$R "; sleep 0.2; echo out; sleep 0.2; echo err $R >&2';
  async function run(command) {
    const { job, output } = await inTerminal(command);
    assert.equal((await job.ended).exitCode, 0);
    assert.deepEqual(job.description.command, command);
    return { shown: output(), job, recorded: await OutputText.read(job.directory) };
  }
  const BY_RANK = new Map([0, 1].map((rank) => [rank, `é${rank} out\nerr ${rank}\n`]));

  sideBySide({
    'is known under MPICH, and the terminal shows no trace of it': async () => {
      const { shown, recorded, job } = await run(MPICH.launch(2, 'sh', '-c', script));
      assert.deepEqual(shown.split(/\s+/).sort(), ['', '0', '1', 'err', 'err', 'out', 'out', 'é0', 'é1']);
      assert.equal(recorded.whole(), shown.replaceAll('\r', ''));
      assert.deepEqual(recorded.byRank(), BY_RANK);
      assert.equal(rankscope(['output', job.directory, '--rank', '1']).stdout, BY_RANK.get(1));
    },
    'is known under Open MPI with --tag-output': async () => {
      const { recorded } = await run(OPEN_MPI.launch(2, '--tag-output', 'sh', '-c', script));
      assert.deepEqual(recorded.byRank(), BY_RANK);
    },
    "leaves MPICH's own options alone": async () => {
      const { shown, recorded } = await run(MPICH.launch(1, '-l', 'echo', 'a'));
      assert.deepEqual([shown, recorded.byRank()], ['[0] a\r\n', new Map([[0, 'a\n']])]);
      const { job } = await run(MPICH.launch(1, '-outfile-pattern', 'log', 'echo', 'a'));
      assert.equal(readFileSync(path.join(job.description.cwd, 'log'), 'utf8'), 'a\n');
    },
    "puts nothing into a script's pipe": async () => {
      const { shown } = await run(['sh', '-c', '"$@" | wc -c', '-', ...MPICH.launch(1, 'echo', 'a')]);
      assert.equal(shown, '2\r\n');
    },
  });
});

describe('Ctrl+C is no failure', () => {
  const interrupting = (mpi, ranks) => async () => {
    const job = await DetachedJob.start(startFor(mpi.launch(ranks, compile('launch/gated.c', mpi), 'never')));
    await watch(job)(new RegExp(`(ready[^]*){${ranks}}`));
    job.terminal.write('\x03');
    await job.ended;
    const snapshot = await examine(job.directory);
    assert.deepEqual(
      [summaryOf(snapshot), snapshot.processes.map((process) => activityOf(process)), snapshot.findings],
      ['interrupted by Ctrl+C', Array(ranks).fill('interrupted'), []],
    );
  };
  sideBySide({
    'on Open MPI': interrupting(OPEN_MPI, 2),
    'on MPICH, whose launcher exits 0': interrupting(MPICH, 2),
    'on one rank of MPICH': interrupting(MPICH, 1),
  });
});
