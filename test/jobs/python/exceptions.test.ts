import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { json, record } from '../../support/cli';
import { begin, sideBySide } from '../../support/hangs';
import { JOB_ENVIRONMENT, locationOf, sourcePath } from '../../support/programs';
import { MPI4PY_3, MPI4PY_4, MPI4PY_4_OPEN_MPI, PYTHONS } from '../../support/python';

const FAILURES = 'python/failures.py';
const SCRIPT = sourcePath(FAILURES);
const at = (marker) => locationOf(FAILURES, marker);
const RAISED = `Rank 1 raised ValueError at failures.py:${at('RAISES').line} in fail: "density below zero".`;

/** The job's only finding, which must be a crash of rank 1. */
async function crashOf(command, expectedExitCode?) {
  const { findings, exitCode, output } = await begin(command).ended;
  assert.deepEqual(
    findings.map(({ kind, ranks }) => [kind, ranks]),
    [['crash', [1]]],
    output,
  );
  if (expectedExitCode !== undefined) assert.equal(exitCode, expectedExitCode, output);
  return { ...findings[0], output };
}

async function strandsTheOthers(mpi4py) {
  const { message, locations } = await crashOf(mpi4py.launch(3, SCRIPT, 'raise'), 123);
  assert.equal(
    message.replace('_c ', ' '),
    `${RAISED} Ranks 0, 2 were left waiting in MPI_Allreduce (failures.py:${at('WAITS').line}).`,
  );
  assert.deepEqual(locations, [at('RAISES'), at('CALLS'), at('WAITS')]);
}

describe('a Python rank that fails', () => {
  sideBySide({
    'is one crash, with where the others wait, on mpi4py 3': () => strandsTheOthers(MPI4PY_3),
    'is one crash, with where the others wait, on mpi4py 4': () => strandsTheOthers(MPI4PY_4),
    'is named by its exception, not by the MPI_Abort of "python -m mpi4py"': async () => {
      const { message } = await crashOf(MPI4PY_4_OPEN_MPI.launch(2, '-m', 'mpi4py', SCRIPT, 'raise'), 1);
      assert.ok(message.startsWith(RAISED), message);
    },
    "is named by its exception under the script's own hook": async () => {
      const { message } = await crashOf(MPI4PY_4.launch(2, SCRIPT, 'hook'), 3);
      assert.ok(message.startsWith(RAISED), message);
    },
    'has the text that its exception prints, which is made only once': async () => {
      const { message, output } = await crashOf(MPI4PY_4.launch(2, SCRIPT, 'last'), 1);
      assert.match(
        message,
        new RegExp(`^Rank 1 raised Unstable at failures.py:${at('LAST').line}.*: "unstable at step 7"\\.$`),
      );
      assert.equal(output.match(/formatted/g).length, 1);
    },
    'has Python frames at a segfault': async () => {
      const { message, locations } = await crashOf(MPI4PY_4.launch(2, SCRIPT, 'segfault'));
      assert.match(message, /SIGSEGV/);
      assert.deepEqual(locations, [at('FAULTS'), at('CALLS')]);
    },
    'has Python frames at MPI_Abort': async () => {
      const { locations } = await crashOf(MPI4PY_3.launch(2, SCRIPT, 'abort'), 3);
      assert.deepEqual(locations, [at('ABORTS'), at('CALLS')]);
    },
    'has not crashed if it was interrupted': async () => {
      const { findings, output } = await begin(MPI4PY_4.launch(2, '-m', 'mpi4py', SCRIPT, 'interrupt')).ended;
      assert.match(output, /KeyboardInterrupt/);
      assert.deepEqual(findings, []);
    },
    'has not crashed if it catches and prints its exception': async () => {
      const { findings, exitCode, output } = await begin(MPI4PY_4.launch(2, SCRIPT, 'catch')).ended;
      assert.match(output, /KeyError: 'caught'/);
      assert.deepEqual([exitCode, findings], [0, []]);
    },
  });

  for (const version of ['3.9', '3.15']) {
    it(`prints and exits as it does bare, on CPython ${version}`, () => {
      const script = 'python/raises.py';
      const options = { env: JOB_ENVIRONMENT, encoding: 'utf8', timeout: 100_000 };
      const bare = spawnSync(PYTHONS[version], [sourcePath(script)], options);
      const { directory, stderr } = record([PYTHONS[version], sourcePath(script)], { exitCode: bare.status });
      assert.equal(stderr.slice(0, stderr.indexOf('rankscope: ')), bare.stderr);
      const [{ message, locations }, ...others] = json('report', directory).findings;
      assert.match(message, /^Rank 0 raised KeyError at raises.py:\d+ in look_up: "'größe'"\.$/);
      assert.deepEqual(
        [locations, others],
        [[locationOf(script, 'RAISES'), locationOf(script, 'CALLS')], []],
      );
    });
  }
});
