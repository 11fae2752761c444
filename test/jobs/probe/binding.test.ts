import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { json, record } from '../../support/cli';
import { recordUnharmed } from '../../support/harmless';
import {
  BOTH_MPIS,
  compile,
  locationOf,
  MPICH,
  MPICH_5,
  OPEN_MPI,
  OPEN_MPI_5,
  ROOT,
  sourcePath,
} from '../../support/programs';

const SHARED = ['-shared', '-fPIC'];
const WAYS = 'harmless/ways_to_call.c';
const TABLE = readFileSync(path.join(ROOT, 'native/probe/mpi/functions.def'), 'utf8');
const NAMES = [...TABLE.matchAll(/^MPI_FUNCTION\((MPI\w+)/gm)].flatMap(([, name]) => [name, `P${name}`]);

describe('a program finds the MPI functions that it would without RankScope', () => {
  for (const mpi of BOTH_MPIS) {
    const builds = {
      'bound lazily': ['-Wl,-z,lazy'],
      'bound at once, without a PLT': ['-O2', '-fno-plt', '-Wl,-z,now,-z,relro'],
      'at a fixed address': ['-no-pie', '-fno-pie'],
      'built for gprof': ['-pg'],
    };
    for (const [how, flags] of Object.entries(builds)) {
      it(`${how}, on ${mpi.name}, and each call is counted`, () => {
        const { ranks, stdout } = recordUnharmed([compile(WAYS, mpi, flags)]);
        const large = mpi === MPICH ? 1 : undefined;
        const [found, described] = stdout.split('\n');
        assert.equal(found, `large counts ${large ?? 0}, one address 1`);
        assert.match(described, /^P?MPI_Abort in \S+\/libmpi(ch)?\.so\.\d+: 1 1 1$/);
        assert.deepEqual([ranks[0].calls.MPI_Barrier, ranks[0].calls.MPI_Bcast_c], [5, large]);
      });
    }

    it(`by dlsym, before and after ${mpi.name} is loaded privately and unloaded again`, () => {
      const library = compile('cases/minloc_tie.c', mpi, SHARED);
      const { ranks, stdout } = recordUnharmed([compile('harmless/lookups.c'), library, ...NAMES]);
      assert.match(stdout, /^before:\nprivate: MPI_Init PMPI_Init .*\nafter:\n/);
      assert.equal(ranks[0].calls.MPI_Allreduce, 1);
    });
  }

  for (const sanitizer of ['address', 'thread']) {
    it(`under the ${sanitizer} sanitizer`, () => {
      const env = { ASAN_OPTIONS: 'detect_leaks=0', TSAN_OPTIONS: 'report_bugs=0' };
      // With wider randomisation than it expects, the sanitizer itself does not start.
      const command = ['setarch', '-R', compile(WAYS, OPEN_MPI, [`-fsanitize=${sanitizer}`])];
      assert.equal(recordUnharmed(command, { env }).ranks[0].calls.MPI_Barrier, 5);
    });
  }
});

describe('mpi4py 4', () => {
  for (const [mpi, other] of [
    [OPEN_MPI_5, MPICH],
    [MPICH_5, OPEN_MPI],
  ]) {
    it(`runs on ${mpi.name} beside serial stubs and another MPI, and each call reaches its own library`, () => {
      const libraries = [
        compile('harmless/serial_stubs.c', undefined, SHARED),
        compile('cases/minloc_tie.c', other, SHARED),
      ];
      const { ranks, stdout } = recordUnharmed(
        mpi.launch(2, mpi.python, sourcePath('harmless/script.py'), ...libraries),
      );
      assert.equal(stdout, 'rank 0 of 2: 0 0 2.0 x\nrank 1 of 2: 0 0 2.0 x\n');
      const sum = mpi === MPICH_5 ? 'MPI_Allreduce_c' : 'MPI_Allreduce';
      assert.deepEqual(
        ranks.map(({ calls }) => [calls[sum], calls.MPI_Init, calls.MPI_Finalize]),
        [
          [1, undefined, 1],
          [1, undefined, 1],
        ],
      );
    });
  }

  it("calls a NaN in a script's own reduction an error, though a later one has none", () => {
    const { directory } = record(MPICH_5.launch(2, MPICH_5.python, sourcePath('reductions/passing_nan.py')));
    const { findings } = json('report', directory);
    assert.deepEqual(
      findings.map(({ kind, severity, ranks }) => [kind, severity, ranks]),
      [['reduction-nan', 'error', [1]]],
    );
  });
});

describe('a process that uses two MPIs', () => {
  it('runs as it does bare, and is told which was not observed', () => {
    const libraries = [MPICH, OPEN_MPI].map((mpi) => compile('cases/minloc_tie.c', mpi, SHARED));
    const script = 'import ctypes, sys\nfor name in sys.argv[1:]: ctypes.CDLL(name).main(0, None)';
    const { directory, stdout } = record([MPICH_5.python, '-c', script, ...libraries]);
    assert.equal(stdout.match(/^rank 0:/gm).length, 2);
    const { ranks, findings, complete } = json('report', directory);
    assert.deepEqual([complete, ranks[0].calls.MPI_Allreduce, findings.length], [false, 1, 1]);
    assert.match(findings[0].message, /Calls to \S*libmpi.so.40 were not observed/);
  });
});

describe('the preloaded library', () => {
  it('defines no function that a process would otherwise lack, but its three hooks', () => {
    const exportsOf = (file) =>
      execFileSync('nm', ['-D', '--defined-only', '-j', file], { encoding: 'utf8' }).match(/^\w+/gm);
    const libc = new Set(exportsOf(execFileSync('cc', ['-print-file-name=libc.so.6']).toString().trim()));
    assert.deepEqual(
      exportsOf(path.join(ROOT, 'dist/native/librankscope.so')).filter((name) => !libc.has(name)),
      ['__gmon_start__', 'rankscope_listen_to_libc', 'rankscope_listen_to_memory'],
    );
  });

  for (const mpi of BOTH_MPIS) {
    it(`finds the program's line behind a preloaded profiling tool on ${mpi.name}`, () => {
      const env = { LD_PRELOAD: compile('probe/other_tool.c', mpi, SHARED) };
      const { ranks, stdout } = recordUnharmed([compile('cases/minloc_tie.c', mpi)], { env });
      assert.match(stdout, /the other tool saw it/);
      const { location, calls } = ranks[0].sites.find(({ call }) => call === 'MPI_Allreduce');
      assert.deepEqual([location, calls], [locationOf('cases/minloc_tie.c'), 1]);
    });
  }
});
