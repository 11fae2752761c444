import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { CLI, json, rankscope, record } from '../../support/cli';
import { begin } from '../../support/hangs';
import { INSTALLED } from '../../support/installed';
import { MEMBER, scriptOf } from '../../support/launches';
import { newRecording, runUntilReady } from '../../support/processes';
import { BOTH_MPIS, compile, JOB_ENVIRONMENT, MPICH, scratch } from '../../support/programs';

const member = (mode) => MPICH.launch(2, compile(MEMBER, MPICH), mode);
const failOn = (severity) => ({ flags: ['--fail-on', severity] });

describe('--fail-on', () => {
  const assertFails = (directory, reason) => {
    const { status, stderr } = rankscope(['report', directory, '--fail-on', 'error']);
    assert.equal(status, 1);
    assert.match(stderr, reason);
  };

  it('fails a run by the severity of its findings', () => {
    record(['true'], failOn('error'));
    assert.match(record(['true'], { ...failOn('warning'), exitCode: 1 }).stderr, /not-observed/);
  });

  it("leaves a failed job's own code", () => {
    record(['sh', '-c', 'exit 7'], { ...failOn('warning'), exitCode: 7 });
  });

  it('never passes a job that timed out, though it exits 0 when it is stopped', () => {
    const flags = ['--fail-on', 'error', '--timeout', '0.3'];
    const { directory } = record(['sh', '-c', 'trap "exit 0" TERM; sleep 100 & wait'], {
      flags,
      exitCode: 124,
    });
    assertFails(directory, /cannot pass, since the job did not end within its time limit/);
  });

  it("never passes a job that a batch system's SIGTERM ended", async () => {
    const run = await runUntilReady(['sh', '-c', 'echo ready; sleep 100']);
    run.host.kill('SIGTERM');
    await run.closed;
    assertFails(run.directory, /cannot pass, since the job was killed from outside by SIGTERM/);
  });

  it("never passes a job whose ranks a test runner's time limit ended", async () => {
    const job = begin(
      scriptOf(member('slow'), '& until [ -e limit ]; do sleep 0.05; done; kill -KILL $!; wait; exit 8'),
    );
    const { snapshot } = await job.watchUntil('rank 0 waits', ([first]) =>
      first?.sites.some(({ site }) => site.call === 'MPI_Barrier'),
    );
    writeFileSync(path.join(snapshot.description.cwd, 'limit'), '');
    assert.equal((await job.ended).exitCode, 8);
    assertFails(job.directory, /cannot pass, since the job did not reach MPI_Finalize/);
  });

  it('never passes a run whose recording was lost, or whose checker died', async () => {
    record(['sh', '-c', 'rm -r "$RANKSCOPE_RECORDING"'], { ...failOn('error'), exitCode: 2 });
    const gate = path.join(scratch(), 'gate');
    const script = `echo ready; until [ -e ${gate} ]; do sleep 0.05; done`;
    const run = await runUntilReady(['sh', '-c', script], 1, failOn('error').flags);
    run.host.kill('SIGXCPU');
    writeFileSync(gate, '');
    assert.deepEqual(await run.closed, [2, null], run.stderr);
  });

  it('runs nothing under a limit that leaves no room for the checks', () => {
    const line = [INSTALLED, 'run', ...failOn('error').flags, '--', 'echo', 'ran'];
    const { status, stdout } = spawnSync('bash', ['-c', 'ulimit -s 128; exec "$@"', '-', ...line], {
      encoding: 'utf8',
    });
    assert.deepEqual([status, stdout], [2, '']);
  });
});

describe('--overwrite', () => {
  let original;
  before(() => (original = record(member('1')).directory));
  const copy = () => {
    const directory = newRecording();
    cpSync(original, directory, { recursive: true });
    return directory;
  };
  const contentsOf = (directory) =>
    readdirSync(directory, { recursive: true })
      .sort()
      .map((name) => [name, path.join(directory, name)])
      .map(([name, file]) => [name, statSync(file).isFile() && readFileSync(file)]);
  const overwrite = (directory, ...command) =>
    rankscope(['run', '--out', directory, '--overwrite', '--', ...command]);
  const assertKept = (directory, command, exitCode, message) => {
    const before = contentsOf(directory);
    const { status, stdout, stderr } = overwrite(directory, ...command);
    assert.deepEqual([status, stdout], [exitCode, ''], stderr);
    assert.match(stderr, message);
    assert.deepEqual(contentsOf(directory), before);
  };

  it('leaves only the new recording, and takes a new folder too', () => {
    const directory = copy();
    assert.equal(overwrite(directory, ...member('2')).status, 0);
    const { launches, complete } = json('report', directory);
    assert.deepEqual([launches.map(({ command }) => command[1]), complete], [['2'], true]);
    assert.deepEqual(readdirSync(directory).sort(), readdirSync(original).sort());
    assert.equal(overwrite(newRecording(), 'true').status, 0);
  });

  it('loses nothing if the command cannot start', () =>
    assertKept(copy(), ['./missing'], 127, /does not exist/));

  it("refuses a recording with a user's file in it, and a saved one", () => {
    for (const [name, message] of [
      ['processes/notes.txt', /notes.txt is not part of a recording/],
      ['saved', /is saved/],
    ]) {
      const directory = copy();
      writeFileSync(path.join(directory, name), 'mine');
      assertKept(directory, ['echo', 'ran'], 2, message);
    }
  });

  it("refuses a user's files that only have a recording's names", () => {
    const directory = scratch();
    for (const name of ['budget', 'recording.json']) writeFileSync(path.join(directory, name), '{"mine": 1}');
    assertKept(directory, ['echo', 'ran'], 2, /recording.json/);
  });

  it('refuses a recording whose job still runs', async () => {
    const run = await runUntilReady(['sh', '-c', 'echo ready; sleep 100']);
    try {
      assertKept(run.directory, ['echo', 'ran'], 2, /is still running/);
    } finally {
      run.host.kill();
      await run.closed;
    }
  });
});

describe('a launcher in front of rankscope run', () => {
  for (const mpi of BOTH_MPIS) {
    it(`gets one message with the right line on ${mpi.name}`, () => {
      const [cwd, launcher] = [scratch(), mpi.launch(3)];
      const line = [...launcher, process.execPath, CLI, 'run', '--out', 'a b', 'touch', 'ran'];
      const options = { cwd, env: JOB_ENVIRONMENT, encoding: 'utf8', timeout: 100_000 };
      const { status, stderr } = spawnSync(line[0], line.slice(1), options);
      assert.deepEqual([status, stderr.match(/^rankscope:/gm).length], [2, 1], stderr);
      assert.ok(
        stderr.includes(`\n  rankscope run --out 'a b' -- ${launcher.join(' ')} touch ran\n`),
        stderr,
      );
      assert.ok(!existsSync(path.join(cwd, 'ran')) && !existsSync(path.join(cwd, 'a b')));
    });
  }
});
