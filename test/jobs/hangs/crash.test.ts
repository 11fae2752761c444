import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { detailsOf } from '../../../extension/core/finding';
import { begin, sideBySide } from '../../support/hangs';
import {
  BOTH_MPIS,
  compile,
  JOB_ENVIRONMENT,
  locationOf,
  MPICH,
  MPICH_5,
  OPEN_MPI_5,
  OPEN_MPI,
  scratch,
  sourcePath,
  WITH_HWLOC_PLUGINS,
} from '../../support/programs';

const SOURCE = 'hangs/crashes.c';
const FAULT = [
  /^Rank 1 crashed with SIGSEGV \(invalid memory access\) at crashes.c:\d+ in store\.$/,
  'FAULT',
];

/** The message, the marker of its line, and the exit codes under Open MPI's and MPICH's launcher. */
const SCENARIOS = {
  fault: [...FAULT, 139, 11],
  'early-handler': [...FAULT, 42, 42],
  'late-handler': [...FAULT, 139, 11],
  overflow: [/SIGSEGV .* in recurse\. Its stack has probably overflowed\.$/, 'OVERFLOW', 139, 11],
  abort: [/^Rank 1 crashed with SIGABRT/, 'C_ABORT', 134, 6],
  'mpi-abort': [/^Rank 1 called MPI_Abort with code 17 at/, 'MPI_ABORT', 17, 17],
  exit: [/^Rank 1 exited with code 3 at .* before MPI_Finalize\.$/, '// EXIT', 3, 3],
  error: [/^Rank 1 was aborted by MPI on an error inside MPI_Send at/, '// ERROR', 6, 6],
  'null-call': [/^Rank 1 crashed with SIGSEGV/, 'NULL_CALL', 139, 11],
};

const crashesOf = ({ findings }) => findings.filter(({ kind }) => kind === 'crash');

for (const mpi of BOTH_MPIS) {
  describe(`a crash on ${mpi.name}`, () => {
    const run = (scenario, flags = []) =>
      begin(mpi.launch(2, compile(SOURCE, mpi, flags), scenario), { env: WITH_HWLOC_PLUGINS }).ended;
    const cases = Object.entries(SCENARIOS).map(([scenario, [says, marker, ...exitCodes]]) => [
      scenario,
      async () => {
        const result = await run(scenario);
        const [crash, ...others] = crashesOf(result);
        assert.ok(crash, result.output);
        assert.match(crash.message, says);
        assert.deepEqual([crash.ranks, crash.locations[0], others], [[1], locationOf(SOURCE, marker), []]);
        // MPICH's launcher may report the signal with which it killed the other rank instead.
        const allowed = mpi === MPICH ? [exitCodes[1], exitCodes[1] | 9, 9] : [exitCodes[0]];
        assert.ok(allowed.includes(result.exitCode), `exit code ${result.exitCode}`);
        if (scenario.endsWith('handler')) assert.equal(result.output.split('handled').length, 2);
        if (scenario !== 'fault') return;
        if (mpi === OPEN_MPI) assert.match(result.output, /Process received signal/);
        assert.deepEqual(
          detailsOf(crash).map((line) => line.replace(/crashes.c:\d+/, 'LINE')),
          ['Stack, innermost first:', '  LINE in store', '  LINE in fail', '  LINE in main']
            .concat('Last calls of rank 1, oldest first:')
            .concat(['MPI_Init', 'MPI_Barrier'].map((call) => `  ${call} (LINE)`)),
        );
      },
    ]);
    sideBySide({
      ...Object.fromEntries(cases),
      'a kill that leaves no note': async () => {
        const [{ ranks, message }] = crashesOf(await run('kill'));
        assert.ok(ranks.includes(1));
        assert.match(message, /ended abruptly.* No fault was seen/);
      },
      'faults that the program gets over are none': async () => {
        const { exitCode, findings } = await run('recover');
        assert.deepEqual([exitCode, findings], [0, []]);
      },
    });
  });
}

describe('the signal handlers of language runtimes', () => {
  sideBySide({
    "AddressSanitizer's still reports": async () => {
      const program = compile(SOURCE, OPEN_MPI, ['-fsanitize=address']);
      const result = await begin(OPEN_MPI.launch(2, program, 'fault')).ended;
      assert.match(result.output, /AddressSanitizer: SEGV[^]* in store /);
      assert.deepEqual(crashesOf(result)[0].locations[0], locationOf(SOURCE, 'FAULT'));
    },
    "gfortran's still prints its backtrace": async () => {
      const result = await begin(MPICH.launch(1, compile('hangs/crash.f90', MPICH))).ended;
      assert.match(result.output, /Program received signal SIGSEGV[^]*Backtrace/);
      assert.deepEqual(crashesOf(result)[0].locations[0], locationOf('hangs/crash.f90'));
    },
  });

  it('lets the JVM handle its expected faults, and still reports its crash', async function () {
    const cwd = scratch();
    if (spawnSync('javac', ['-d', cwd, sourcePath('hangs/Faults.java')]).error) this.skip();
    const library = compile('hangs/faults_jni.c', OPEN_MPI, ['-shared', '-fPIC']);
    const run = (...args) => begin(OPEN_MPI.launch(1, 'java', '-cp', cwd, 'Faults', library, ...args)).ended;
    const [routine, fatal] = await Promise.all([run(), run('crash')]);
    assert.deepEqual([routine.exitCode, routine.findings], [0, []]);
    assert.match(routine.output, /caught 10\n/);
    assert.match(fatal.output, /A fatal error has been detected by the Java Runtime/);
    assert.deepEqual(crashesOf(fatal)[0].locations[0], locationOf('hangs/faults_jni.c'));
  });

  it('leaves a core dump that shows the fault', async function () {
    const allowed = spawnSync('sh', ['-c', 'ulimit -c unlimited'], { env: JOB_ENVIRONMENT }).status === 0;
    const readable = !spawnSync('eu-stack', ['--version']).error;
    if (!allowed || !readable || readFileSync('/proc/sys/kernel/core_pattern', 'utf8').trim() !== 'core')
      this.skip();
    const [cwd, program] = [scratch(), compile(SOURCE, MPICH)];
    await begin(['sh', '-c', 'ulimit -c unlimited; exec "$@"', 'sh', ...MPICH.launch(2, program, 'fault')], {
      cwd,
    }).ended;
    const core = readdirSync(cwd).find((name) => name.startsWith('core'));
    const { stdout } = spawnSync('eu-stack', ['--core', core, '-e', program], { cwd, encoding: 'utf8' });
    assert.match(stdout, /#0 +\w+ store\n/);
  });
});

describe('an abort on an error under version 5 of each MPI', () => {
  const test = (mpi) => async () => {
    const [{ ranks, message }] = crashesOf(await begin(mpi.launch(2, compile(SOURCE, mpi), 'error')).ended);
    assert.deepEqual(ranks, [1]);
    assert.match(message, SCENARIOS.error[0]);
  };
  sideBySide({ [OPEN_MPI_5.name]: test(OPEN_MPI_5), [MPICH_5.name]: test(MPICH_5) });
});

describe('a crash for lack of communicators', () => {
  it('has the line that leaked them as its cause', async () => {
    const source = 'cases/comm_per_step.f90';
    const { findings, output } = await begin(MPICH.launch(1, compile(source, MPICH))).ended;
    assert.deepEqual(
      findings.map(({ kind }) => kind),
      ['crash'],
      output,
    );
    const { line } = locationOf(source, 'MPI_Comm_dup');
    assert.match(
      findings[0].message,
      new RegExp(
        `Cause: 2,0\\d\\d communicators that MPI_Comm_dup \\(comm_per_step.f90:${line}\\) made were never freed`,
      ),
    );
  });
});
