import assert from 'node:assert/strict';
import { isOwnCode, mergeRules, resolveRules } from '../../../extension/recording/debug-info/own-code';

const isOwn = ([module, file], rules = {}) =>
  isOwnCode(module, { file, line: file ? 1 : 0, function: 'f' }, { own: [], library: [], ...rules });

const PROGRAM = ['/home/a/sim/build/sim', '/home/a/sim/src/comm.f90'];
const PETSC = ['/home/a/petsc/lib/libpetsc.so.3.21', '/home/a/petsc/src/vec/rvector.c'];
const HEADER = ['/home/a/sim/build/sim', '/usr/include/boost/mpi/collectives.hpp'];
const PACKAGE = [null, '/home/a/venv/lib/python3.12/site-packages/h5py/_hl/files.py'];

describe("the user's own code", () => {
  it('is the program, its own libraries and its scripts', () => {
    const own = [
      PROGRAM,
      ['/home/a/sim/build/sim', ''],
      ['/usr/src/app/sim', '/usr/src/app/sim.c'],
      ['/opt/sim/lib/libsim.so.1', '/home/a/sim/src/halo.cpp'],
      [null, '/home/a/é x/run.py'],
      [null, '<string>'],
    ];
    assert.deepEqual(
      own.filter((frame) => !isOwn(frame)),
      [],
    );
  });

  it('is not what is installed, fetched, well known or without lines', () => {
    const others = [
      ...[PETSC, HEADER, PACKAGE],
      ['/home/a/sim/build/libsim.so', ''],
      ['/usr/lib/x86_64-linux-gnu/libfoo.so.2', '/build/foo/foo.c'],
      ['/home/a/miniforge3/envs/x/lib/libfoo.so', '/work/foo.c'],
      ['/apps/spack/opt/spack/linux/foo/lib/libfoo.so', '/tmp/foo.c'],
      ['/home/a/sim/build/sim', '/home/a/sim/build/_deps/foo-src/foo.c'],
      ['/home/a/env/bin/python3.12', '/usr/local/src/Python/ceval.c'],
      [null, '/usr/lib/python3.11/threading.py'],
      [null, '<frozen runpy>'],
      [null, "<pyopencl invoker for 'k'>"],
      [null, '/home/a/venv/bin/pytest'],
    ];
    assert.deepEqual(
      others.filter((frame) => isOwn(frame)),
      [],
    );
  });

  it('takes in a folder, file or library that a rule names, and gives one up', () => {
    for (const entry of ['libpetsc', 'libpetsc.so.3.21', 'petsc/src', '/home/a/petsc/', 'rvector.c'])
      assert.ok(isOwn(PETSC, { own: [entry] }), entry);
    for (const entry of ['libpet', 'etsc', '/petsc', '']) assert.ok(!isOwn(PETSC, { own: [entry] }), entry);
    assert.ok(isOwn(PACKAGE, { own: ['h5py'] }));
    assert.ok(!isOwn(PROGRAM, { library: ['src/comm.f90'] }));
    assert.ok(!isOwn(HEADER, { own: ['/home/a/sim'] }));
  });

  it('goes by the longest rule, and of two equal ones by the later', () => {
    assert.ok(!isOwn(PROGRAM, { own: ['sim'], library: ['src/comm.f90'] }));
    assert.ok(isOwn(PROGRAM, { own: ['src/comm.f90'], library: ['sim'] }));
    const [own, library] = [
      { own: ['src'], library: [] },
      { own: [], library: ['src'] },
    ];
    assert.deepEqual(
      [isOwn(PROGRAM, mergeRules(own, library)), isOwn(PROGRAM, mergeRules(library, own))],
      [false, true],
    );
  });

  it('takes a path that begins with a dot from the current folder', () => {
    assert.deepEqual(resolveRules({ own: ['.', '.hidden'], library: ['../b/'] }, '/a/c'), {
      own: ['/a/c', '.hidden'],
      library: ['/a/b'],
    });
  });
});
