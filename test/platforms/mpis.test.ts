import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { plainOutput, splitByRank } from '../../extension/core/job-output';
import { ANY_TAG } from '../../extension/generated/format';
import { composeCommand } from '../../extension/launch/compose';
import { readOutput } from '../../extension/recording/output-files';
import { openRecording } from '../../extension/recording/recording';
import { json, rankscope } from '../support/cli';
import { begin } from '../support/hangs';
import { examine, gated } from '../support/installed';
import { membersOf, MEMBER, scriptOf } from '../support/launches';
import { assertConstantsKnown, assertMainJob, MAIN_JOB } from '../support/main-job';
import { newRecording, processesOf } from '../support/processes';
import {
  CACHE,
  compile,
  condaMpi,
  JOB_ENVIRONMENT,
  locationOf,
  scratch,
  STANDARD_ABI,
} from '../support/programs';
import { mainStacks, standing, standingStacks, startBare } from '../support/stand';
import { inTerminal } from '../support/terminal';

const EXIT_DEADLOCK = 123;
const pathOf = (name) => `${path.join(CACHE, name, 'bin')}:/usr/bin:/bin`;

/** Intel's run-time package has no headers and no compiler wrapper. MPICH's headers fit its ABI. */
function intelMpi() {
  const prefix = path.join(CACHE, 'impi');
  const headers = execFileSync('pkg-config', ['--cflags-only-I', 'mpich'], { encoding: 'utf8' }).trim();
  return {
    ...condaMpi('impi', []),
    compilers: {},
    linkFlags: [headers, `-L${prefix}/lib`, '-lmpi', `-Wl,-rpath,${prefix}/lib`],
    // What its vars.sh sets, and only shared memory between the ranks.
    env: {
      PATH: pathOf('impi'),
      I_MPI_ROOT: prefix,
      FI_PROVIDER_PATH: `${prefix}/lib`,
      I_MPI_FABRICS: 'shm',
    },
  };
}

const VENDORS = {
  'Intel MPI': intelMpi(),
  MVAPICH: { ...condaMpi('mvapich', []), env: { PATH: pathOf('mvapich') } },
};

async function assertDeadlockFound(mpi) {
  const source = 'platforms/last_tag.c';
  const job = begin(mpi.launch(2, compile(source, mpi)), { env: mpi.env });
  const { exitCode, findings, output } = await job.ended;
  assert.equal(exitCode, EXIT_DEADLOCK, output);
  const { message, locations } = findings.find(({ kind }) => kind === 'deadlock');
  assert.match(message, /^Rank 0 waits in MPI_Sendrecv .* for rank 1, which has already called MPI_Finalize/);
  assert.deepEqual(locations[0], locationOf(source));
  const { processes } = (await openRecording(job.directory)).snapshot;
  assert.deepEqual(processes[0].currentCalls[0].waitCondition.receive, { source: 1, tag: ANY_TAG });
  assert.deepEqual(processesOf(job.directory), []);
}

for (const [name, mpi] of Object.entries(VENDORS)) {
  describe(name, () => {
    const env = { ...JOB_ENVIRONMENT, ...mpi.env };

    it('shows the main job, under its own name', async () => {
      const { ranks, directory } = await assertMainJob(mpi.launch(2, compile(MAIN_JOB, mpi)), { env });
      assert.match(ranks[0].library, new RegExp(`^${name} [\\d.]+$`));
      assert.equal(existsSync(path.join(directory, 'spans-nodes')), false);
    });

    it('has its constants, statuses and shared requests known', () => assertConstantsKnown(mpi, { env }));

    it('has its launcher found for a program, on PATH or not', async () => {
      const program = compile(MAIN_JOB, mpi);
      const launcherWith = async (PATH) =>
        (await composeCommand({ program, ranks: 2 }, { cwd: scratch(), env: { PATH } }))[0];
      assert.equal(await launcherWith(env.PATH), 'mpirun');
      const standalone = name === 'Intel MPI' ? 'mpiexec' : 'mpirun';
      assert.equal(await launcherWith('/usr/bin'), path.join(CACHE, mpi.name, 'bin', standalone));
    });

    it('is tried and named by doctor', () => {
      const { stdout } = rankscope(['doctor', '--json'], { env: { ...env, XDG_STATE_HOME: scratch() } });
      const own = JSON.parse(stdout).checks.filter(({ detail }) => detail.startsWith(CACHE));
      assert.deepEqual(
        own.map((check) => [check.name, check.status]),
        [[name, 'ok']],
        stdout,
      );
      assert.match(own[0].detail, new RegExp(`${name} [\\d.]+ ran 2 ranks`));
    });

    it('has its output told apart by rank, with no mark in the terminal', async () => {
      const { job, output } = await inTerminal(mpi.launch(2, compile('launch/greet.c', mpi)), { env });
      assert.equal((await job.ended).exitCode, 0);
      const lines = (text) => text.split(/\r?\n/).filter(Boolean).sort();
      assert.deepEqual(lines(output()), ['err 0', 'err 1', 'out 0 of 2', 'out 1 of 2']);
      const [{ bytes }] = await readOutput(job.directory);
      assert.deepEqual(
        [...splitByRank(bytes, /$^/g)].map(([rank, text]) => [rank, lines(plainOutput(text))]).sort(),
        [0, 1].map((rank) => [rank, [`err ${rank}`, `out ${rank} of 2`]]),
      );
    });

    it('has a deadlock found and ended', () => assertDeadlockFound(mpi));

    it('is stopped with nothing left, and no finding', async () => {
      const { job, shows } = await inTerminal(gated(mpi).command, { env });
      await shows(/ready.*ready/s);
      job.stop();
      assert.equal((await job.ended).reason, 'stopped');
      assert.deepEqual(processesOf(job.directory), []);
      assert.deepEqual((await examine(job.directory)).findings, []);
    });

    it('has two launches named and kept apart', async () => {
      const launch = (...words) => mpi.launch(2, compile(MEMBER, mpi), ...words);
      const job = begin(scriptOf(launch('late1', '0', '400'), '&', launch('late0', '600', '200'), '& wait'), {
        env: mpi.env,
      });
      job.release();
      assert.equal((await job.ended).exitCode, 0);
      const { snapshot } = await openRecording(job.directory);
      assert.deepEqual(membersOf(snapshot).sort(), ['late0 late0', 'late1 late1']);
      assert.equal(new Set(snapshot.processes.map((rank) => rank.mpi.launchId)).size, 2);
    });

    it('is attached to by the pid of its launcher', async () => {
      const { program, release } = standing(mpi);
      const settings = Object.entries(mpi.env).map((entry) => entry.join('='));
      const job = await startBare(['env', ...settings, ...mpi.launch(2, ...program)], 2);
      try {
        const directory = newRecording();
        const { status, stderr } = rankscope(['attach', `${job.child.pid}`, '--out', directory]);
        assert.equal(status, 0, stderr);
        assert.deepEqual(mainStacks(json('stacks', directory)), standingStacks([0]));
      } finally {
        release();
        await job.exitCode;
      }
    });
  });
}

describe("MPI's standard ABI", () => {
  it('has a deadlock found in a busy call that takes any tag', () => assertDeadlockFound(STANDARD_ABI));

  it("shows the main job on Intel MPI's library", () => {
    const intel = VENDORS['Intel MPI'];
    const env = { ...intel.env, LD_PRELOAD: path.join(CACHE, 'impi', 'lib', 'libmpi_abi.so.1') };
    return assertMainJob(intel.launch(2, compile(MAIN_JOB, STANDARD_ABI)), { env }).then(({ ranks }) =>
      assert.match(ranks[0].library, /^Intel MPI/),
    );
  });
});
