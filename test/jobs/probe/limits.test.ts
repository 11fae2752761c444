import assert from 'node:assert/strict';
import { execFile, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { CLI } from '../../support/cli';
import { sideBySide } from '../../support/hangs';
import { afterShell, examine, gated, INSTALLED, startInstalled } from '../../support/installed';
import { newRecording, processesOf, until } from '../../support/processes';
import { compile, JOB_ENVIRONMENT, MPICH, scratch } from '../../support/programs';

describe('a job under a hard limit', () => {
  const runs = (limit, says) => async () => {
    const run = startInstalled(['sh', '-c', 'echo ran; exit 3'], { prefix: afterShell(`ulimit ${limit}`) });
    assert.deepEqual([await run.closed, run.stdout], [3, 'ran\n'], run.stderr);
    assert.match(run.stderr, says);
  };
  const hostDies = async (flags = []) => {
    const cwd = scratch();
    const script = 'echo ready; until [ -e go ]; do sleep 0.1; done; exit 5';
    const run = startInstalled(['sh', '-c', script], { cwd, flags });
    await run.ready();
    run.host.kill('SIGABRT');
    await until(() => run.stderr.includes('RankScope itself has failed'), 'the host has failed');
    return { run, open: () => writeFileSync(path.join(cwd, 'go'), '') };
  };
  const assertLeavesNothing = async (run, exitCode) => {
    assert.equal(await run.closed, exitCode);
    await until(() => processesOf(run.directory).length === 0, 'the job is gone');
  };

  sideBySide({
    ...Object.fromEntries(
      ['-v 400000', '-v 1200000', '-s 512', '-n 64'].map((limit) => [
        `"${limit}" is recorded`,
        runs(limit, /Recorded/),
      ]),
    ),
    'is also recorded when Node starts the command': async () => {
      for (const limit of [900000, 1000000]) {
        const [shell, ...args] = [
          ...afterShell(`ulimit -v ${limit}`),
          process.execPath,
          CLI,
          'run',
          '--out',
          newRecording(),
        ];
        const job = ['grep', 'SigIgn', '/proc/self/status'];
        const { stdout, stderr } = await promisify(execFile)(shell, [...args, '--', ...job], {
          timeout: 100_000,
        });
        assert.match(stdout, /^SigIgn:\s0+$/m);
        assert.match(stderr, /Recorded/);
      }
    },
    'too low for Node runs unrecorded': runs('-v 30000', /not fit within "ulimit -v 30000".*runs unrecorded/),
    'on address space loses little of it to the files of the probe': async () => {
      const { command, open } = gated(MPICH);
      const run = startInstalled(command, { prefix: afterShell('ulimit -v 1500000') });
      await run.ready(2);
      const maps = readFileSync(`/proc/${/ready (\d+)/.exec(run.stdout)[1]}/maps`, 'utf8').split('\n');
      open();
      const bytes = maps
        .filter((line) => line.includes(run.directory))
        .map((line) => line.split(/[- ]/, 2).map((address) => parseInt(address, 16)))
        .reduce((sum, [from, to]) => sum + to - from, 0);
      assert.ok(bytes > 0 && bytes < 2 ** 19, `${bytes} bytes`);
      assert.equal(await run.closed, 0);
      assert.equal((await examine(run.directory)).complete, true);
    },
    'outlasts a host that aborts, and gives it its exit code': async () => {
      const { run, open } = await hostDies();
      open();
      await assertLeavesNothing(run, 5);
    },
    'can still be stopped after that': async () => {
      const { run } = await hostDies();
      run.host.kill('SIGTERM');
      await assertLeavesNothing(run, 143);
    },
    'still has its time limit after that': async () => {
      await assertLeavesNothing((await hostDies(['--timeout', '5'])).run, 124);
    },
  });
});

describe('the disk of a recording', () => {
  const isolated = (...command) =>
    spawnSync('unshare', ['--map-root-user', '--mount', ...command], {
      encoding: 'utf8',
      env: JOB_ENVIRONMENT,
      timeout: 100_000,
    });
  /** Records onto a tmpfs, and copies the recording out. The job finds the disk in `$DISK`. */
  function recordOn(options, ...command) {
    const [disk, copy] = [scratch(), path.join(scratch(), 'copy')];
    const script = `export DISK=$0; copy=$1; shift; mount -t tmpfs -o ${options} disk "$DISK"; "$@"; code=$?; cp -r "$DISK/a/r" "$copy"; exit $code`;
    const run = [INSTALLED, 'run', '--out', `${disk}/a/r`, '--timeout', '90', '--', ...command];
    return { ...isolated('sh', '-c', script, disk, copy, ...run), copy };
  }
  before(function () {
    if (isolated('mount', '-t', 'tmpfs', 'disk', scratch()).status !== 0) this.skip();
  });

  it('is said to be read-only', () => {
    const { status, stderr } = recordOn('ro', 'true');
    assert.equal(status, 2);
    assert.match(stderr, /^rankscope: The recording cannot be written .*the file system is read-only/);
  });

  const FILL = 'cat /dev/zero >"$DISK/filler" 2>/dev/null';
  for (const [when, script] of Object.entries({ before: `${FILL}; "$@"`, after: `"$@"; ${FILL}` })) {
    it(`is named if it fills ${when} the ranks run, and the exit code is kept`, async () => {
      const launch = MPICH.launch(2, compile('launch/greet.c', MPICH));
      const { status, stderr, copy } = recordOn('size=4m', 'sh', '-c', `${script}; exit 7`, '-', ...launch);
      assert.equal(status, 7, stderr);
      assert.match(stderr, /disk that holds the recording was full/);
      const { description, complete, gaps } = await examine(copy);
      assert.deepEqual([description.end.exitCode, complete], [7, false]);
      assert.match(gaps[0], /^The disk that holds the recording was full/);
    });
  }
});
