import assert from 'node:assert/strict';
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { composeCommand } from '../../../extension/launch/compose';
import { findExecutables } from '../../../extension/launch/executables';
import { writeScript } from '../../support/processes';
import { compile, MPICH, MPICH_5, scratch } from '../../support/programs';

describe('a Python script that uses MPI through another module', () => {
  const folder = scratch('espace de travail é');
  const at = (name) => path.join(folder, name);
  const SITE = '.env/site-packages';
  const env = { PYTHONPATH: at(SITE), PATH: '/usr/bin' };
  const RUNS = `open(${JSON.stringify(at('executed'))}, "w")\n`;
  const FILES = {
    'local.py': 'import os, helper as h\r\n',
    'helper.py': `${RUNS}def world():\n    from mpi4py import MPI\n`,
    'examples/package.py': 'from solver.grid import (\n  halo,  # a comment\n)\n',
    'solver/__init__.py': RUNS,
    'solver/grid/halo.py': 'from ..comm import world\n',
    'solver/comm.py': 'from . import grid; import mpi4py.MPI\n',
    'installed.py': 'import framework\n',
    'compiled.py': 'import parallel_io\n',
    'kernel.py': 'import device\n',
    'device.py': 'import pyopencl as cl\n',
    'serial.py': '"""\nimport helper\n"""\nimport numpy, optional, ring, solver, absent  # import helper\n',
    'ring.py': 'import serial\n',
    [`${SITE}/framework/__init__.py`]: `${RUNS}from .core import *\n`,
    [`${SITE}/framework/core.py`]: 'from mpi4py import MPI\n',
    [`${SITE}/optional/__init__.py`]: 'try:\n    import mpi4py\nexcept ImportError:\n    pass\n',
    [`${SITE}/parallel_io/__init__.py`]: RUNS,
  };
  before(() => {
    for (const [name, text] of Object.entries(FILES)) {
      mkdirSync(path.dirname(at(name)), { recursive: true });
      writeFileSync(at(name), text);
    }
    const library = compile('launch/greet.c', MPICH, ['-shared', '-fPIC']);
    copyFileSync(library, at(`${SITE}/parallel_io/_io.cpython-311-x86_64-linux-gnu.so`));
  });
  const compose = (program, chosen?) =>
    composeCommand({ program, ranks: 2 }, { cwd: folder, env, chosenPython: async () => chosen });

  it('is offered, without being run', async () => {
    const python = writeScript(`#!/bin/sh\nPYTHONPATH='${at(SITE)}' exec /usr/bin/python3 "$@"\n`, 'python3');
    const found = await findExecutables(folder, undefined, async () => python);
    const names = (use) =>
      found
        .filter((each) => each[use])
        .map((each) => path.relative(folder, each.path))
        .sort();
    assert.deepEqual(names('mpi'), [
      'compiled.py',
      'examples/package.py',
      'helper.py',
      'installed.py',
      'local.py',
      'solver/comm.py',
      'solver/grid/halo.py',
    ]);
    assert.deepEqual(names('opencl'), ['device.py', 'kernel.py']);
    assert.equal(existsSync(at('executed')), false);
  });

  it("runs with the chosen interpreter and its MPI's launcher", async () => {
    const launcher = path.join(path.dirname(MPICH_5.python), 'mpirun');
    assert.deepEqual(await compose('local.py', MPICH_5.python), [
      launcher,
      '-n',
      '2',
      MPICH_5.python,
      at('local.py'),
    ]);
    assert.deepEqual((await compose('local.py')).slice(-2), ['/usr/bin/python3', at('local.py')]);
  });

  it('passes over a chosen interpreter that lacks the module', async () => {
    const bare = writeScript('#!/bin/sh\nexec /usr/bin/python3 -E -S "$@"\n', 'python3');
    for (const script of ['installed.py', 'solver/comm.py']) {
      assert.deepEqual((await compose(script, bare)).slice(-2), ['/usr/bin/python3', at(script)]);
    }
  });

  it("takes the launcher of a compiled module's MPI where there is no mpi4py", async () => {
    const withoutMpi4py = writeScript('#!/bin/sh\nexec /usr/bin/python3 -S "$@"\n', 'python3');
    assert.deepEqual(await compose('compiled.py', withoutMpi4py), [
      'mpirun.mpich',
      '-n',
      '2',
      withoutMpi4py,
      at('compiled.py'),
    ]);
  });
});
