import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { availableParallelism, homedir } from 'node:os';
import path from 'node:path';
import { composeCommand } from '../../../extension/launch/compose';
import { findExecutables } from '../../../extension/launch/executables';
import { record } from '../../support/cli';
import { writeScript } from '../../support/processes';
import { BOTH_MPIS, compile, MPICH, scratch, sourcePath } from '../../support/programs';

const CACHE = path.join(process.env.XDG_CACHE_HOME || path.join(homedir(), '.cache'), 'rankscope');
const compose = (launch, env?) => composeCommand(launch, { cwd: scratch(), env });

describe('composing a launch', () => {
  for (const mpi of BOTH_MPIS) {
    it(`runs a program of ${mpi.name} as one job, on more ranks than cores and as any user`, async () => {
      const ranks = Math.min(availableParallelism() + 1, 8);
      const command = await compose({ program: compile('launch/greet.c', mpi), ranks, args: ['0'] });
      assert.equal(command[0], `mpirun.${mpi.name}`);
      const env = { OMPI_ALLOW_RUN_AS_ROOT: undefined, OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: undefined };
      assert.match(record(command, { env }).stdout, new RegExp(`out 1 of ${ranks}`));
    });

    it(`takes the launcher of a conda ${mpi.name} that is not on PATH`, async () => {
      const prefix = path.join(CACHE, `${mpi.name}5`);
      const program = path.join(scratch(), 'greet');
      const flags = [`-I${prefix}/include`, `-L${prefix}/lib`, `-Wl,-rpath,${prefix}/lib`, '-lmpi'];
      execFileSync('cc', [sourcePath('launch/greet.c'), '-o', program, ...flags]);
      const command = await compose({ program, ranks: 2 });
      assert.equal(command[0], `${prefix}/bin/mpirun`);
      assert.match(record(command).stdout, /out 1 of 2/);
    });
  }

  it('finds the MPI behind a library and behind a wrapper script', async () => {
    const library = compile('launch/greet.c', MPICH, ['-shared', '-fPIC']);
    const program = path.join(scratch(), 'indirect');
    execFileSync('cc', [library, '-o', program]);
    assert.deepEqual(await compose({ program }), ['mpirun.mpich', '-n', '1', program]);
    const wrapper = writeScript(`#!/bin/sh\n# Sets up.\nexport A=1\nexec ${program} "$@"\n`);
    assert.deepEqual(await compose({ program: wrapper, ranks: 2 }), ['mpirun.mpich', '-n', '2', wrapper]);
  });

  it('gives a script an interpreter that has mpi4py, and the launcher of its MPI', async () => {
    const program = writeScript(
      'from mpi4py import MPI\r\nprint("size", MPI.COMM_WORLD.size)\r\n',
      'fit.py',
      0o644,
    );
    const without = path.dirname(writeScript('#!/bin/sh\nexit 1\n', 'python3'));
    const command = await compose({ program, ranks: 2 }, { PATH: `${without}:/usr/bin` });
    assert.deepEqual(command.slice(-2), ['/usr/bin/python3', program]);
    assert.match(record(command).stdout, /size 2/);
    await assert.rejects(compose({ program }, { PATH: without }), /No python3 with mpi4py.*python3-mpi4py/);
  });

  it('starts a program without MPI by itself', async () => {
    assert.deepEqual(await compose({ program: '/bin/echo', args: ['a b'], ranks: 1 }), ['/bin/echo', 'a b']);
  });

  it("keeps the user's launcher and its arguments", async () => {
    const launcherArgs = ['--allow-run-as-root', '--map-by', ':NOOVERSUBSCRIBE'];
    const command = await compose({ program: '/bin/true', launcher: 'mpirun.openmpi', launcherArgs });
    assert.deepEqual(command, ['mpirun.openmpi', ...launcherArgs, '/bin/true']);
  });

  it('refuses what cannot run', async () => {
    await assert.rejects(compose({ program: './absent' }), /absent does not exist/);
    await assert.rejects(compose({ program: '/bin/true', launcher: 'no-launcher' }), /not found on PATH/);
    await assert.rejects(compose({ program: '/bin/true', ranks: 2 }, { PATH: scratch() }), /No MPI launcher/);
    await assert.rejects(
      compose({ program: writeScript('#!/bin/sh\nmpirun ./a\n'), ranks: 2 }),
      /its own launcher/,
    );
    for (const ranks of [0, 1.5, NaN])
      await assert.rejects(compose({ program: '/bin/true', ranks }), /whole number/);
  });
});

describe("a workspace's programs", () => {
  it('come with users of MPI or OpenCL first, and without libraries, data or build leftovers', async () => {
    const folder = scratch('espace de travail é');
    const at = (name) => path.join(folder, name);
    mkdirSync(at('build/CMakeFiles'), { recursive: true });
    for (const name of ['build/solver', 'build/CMakeFiles/a.out', 'libsolver.so.1']) {
      copyFileSync(compile('launch/greet.c', MPICH), at(name));
    }
    copyFileSync(compile('launch/first_platform.c', undefined, ['-lOpenCL']), at('device'));
    copyFileSync('/bin/true', at('a-tool'));
    writeFileSync(at('fit.py'), 'import numpy, mpi4py.MPI\n');
    writeFileSync(at('module.py'), '# import mpi4py\n');
    writeFileSync(at('job.sh'), 'module load mpi\nsrun ./solver\n');
    writeFileSync(at('data'), '1 2 3\n', { mode: 0o755 });
    assert.deepEqual(await findExecutables(folder), [
      { path: at('device'), mpi: false, opencl: true },
      { path: at('fit.py'), mpi: true, opencl: false },
      { path: at('build/solver'), mpi: true, opencl: false },
      { path: at('job.sh'), mpi: false, opencl: false },
      { path: at('a-tool'), mpi: false, opencl: false },
    ]);
    await assert.rejects(findExecutables(folder, AbortSignal.abort()), { name: 'AbortError' });
  });
});
