import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { classifyProgram } from '../../../extension/launch/program-kind';
import { mpiPartOf } from '../../../extension/recording/mpi-files';
import { renamedMpich, systemLibrary, withoutExport } from '../../support/changed-mpis';
import { json, rankscope, record } from '../../support/cli';
import { assertMainJob, FORTRAN_MAIN_JOB, MAIN_JOB } from '../../support/main-job';
import { newRecording } from '../../support/processes';
import { CACHE, compile, MPICH, scratch } from '../../support/programs';
import { mainStacks, standing, standingStacks, startBare } from '../../support/stand';

const SHARED = ['-shared', '-fPIC'];

describe("MPICH under Cray's names", () => {
  let cray;
  before(() => (cray = renamedMpich('cray')));

  it('shows the main job in C, behind another profiling tool', async () => {
    const tool = compile('probe/other_tool.c', cray, SHARED);
    const program = compile(MAIN_JOB, cray);
    assert.deepEqual((await classifyProgram(program)).mpiLibrary, { family: 'mpich', file: cray.library });
    // Only rank 0 has the tool, so that its line has one place in the output.
    const withTool = ['sh', '-c', `LD_PRELOAD="${tool} $LD_PRELOAD" exec "$0"`, program];
    const { stdout } = await assertMainJob([...cray.launch(1, ...withTool), ':', '-n', '1', program]);
    assert.equal(stdout, 'the other tool saw it\nsum 20\n');
  });

  it('shows the main job in Fortran', () => {
    const gnu = renamedMpich('gnu_123');
    const program = compile(FORTRAN_MAIN_JOB, gnu, ['-fallow-argument-mismatch']);
    assert.doesNotMatch(execFileSync('ldd', [program], { encoding: 'utf8' }), /libmpich/);
    return assertMainJob(gnu.launch(2, program), { source: FORTRAN_MAIN_JOB });
  });

  it('is attached to', async () => {
    const { program, release } = standing(cray);
    const job = await startBare(cray.launch(2, ...program), 2);
    try {
      const directory = newRecording();
      assert.equal(rankscope(['attach', `${job.child.pid}`, '--out', directory]).status, 0);
      assert.deepEqual(mainStacks(json('stacks', directory)), standingStacks([0]));
    } finally {
      release();
      await job.exitCode;
    }
  });
});

describe('an MPI of an unknown ABI', () => {
  it('is left alone, and named', () => {
    const folder = withoutExport(systemLibrary('libmpich.so.12'), 'MPIR_Dup_fn');
    const command = MPICH.launch(2, compile(MAIN_JOB, MPICH));
    const { directory, stdout } = record(command, { env: { LD_LIBRARY_PATH: folder } });
    assert.equal(stdout, 'sum 20\n');
    const { findings, complete } = json('report', directory);
    assert.deepEqual([complete, findings.map(({ kind }) => kind)], [false, ['not-observed']]);
    assert.ok(
      findings[0].message.includes(`${folder}/libmpich.so.12 has an unknown ABI`),
      findings[0].message,
    );
  });
});

describe("a file's part in MPI", () => {
  const named = (name, file) => {
    const link = path.join(scratch(), name);
    symlinkSync(file, link);
    return mpiPartOf(link);
  };

  it('is told by its exports, whatever its name', () => {
    const parts = {
      'libmpi.so.40': 'openmpi',
      'libmpi_mpifh.so.40': 'binding',
      'libmpi_usempif08.so.40': 'binding',
      'libmpi_usempi_ignore_tkr.so.40': 'binding',
      'libmpi_cxx.so.40': 'binding',
      'libmpich.so.12': 'mpich',
      'libmpichfort.so.12': 'binding',
      'libmpichcxx.so.12': 'binding',
      'libc.so.6': 'none',
    };
    for (const [name, part] of Object.entries(parts))
      assert.equal(named('libvendor.so', systemLibrary(name)), part, name);
    assert.equal(named('libvendor.so', path.join(CACHE, 'mpich5/lib/libmpi_abi.so.1')), 'mpich');
  });

  it("is none for the user's own library or tool with a name like MPI's", () => {
    const tool = compile('probe/other_tool.c', MPICH, [...SHARED, '-Wl,-soname,libmpi_utils.so']);
    assert.equal(named('libmpi.so.12', tool), 'none');
  });

  it('is read from the older kind of hash table too', () => {
    const source = path.join(scratch(), 'binding.c');
    writeFileSync(source, 'void mpi_win_fence_(void) {}\n');
    const flags = [...SHARED, '-Wl,--hash-style=sysv,-soname,libold.so'];
    assert.equal(mpiPartOf(compile(source, undefined, flags)), 'binding');
  });

  it('is told by its name if the file is missing or cut short', () => {
    const cut = path.join(scratch(), 'libmpichfort.so.12');
    writeFileSync(cut, readFileSync(systemLibrary('libmpichfort.so.12')).subarray(0, 2000));
    assert.deepEqual([cut, '/absent/libmpi_gnu_123.so.12', '/absent/libmpi_utils.so'].map(mpiPartOf), [
      'binding',
      'mpich',
      'none',
    ]);
  });
});
