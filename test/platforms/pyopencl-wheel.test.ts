import assert from 'node:assert/strict';
import { cpSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { json } from '../support/cli';
import { recordUnharmed, runBare } from '../support/harmless';
import { CUDA_LOADER, POCL, systemLoader, withDrivers } from '../support/opencl';
import { locationOf, scratch, sourcePath } from '../support/programs';

const PYTHON = '/usr/bin/python3';

const BUNDLED = 'libOpenCL-b2b25f05.so.1.0.0';

/** A folder with Debian's pyopencl and a loader of its own, laid out and patched as `auditwheel repair` does it. */
function wheelWith(loader) {
  const folder = scratch('wheel');
  const installed = runBare([PYTHON, '-c', 'import pyopencl; print(pyopencl.__path__[0], end="")']);
  const copy = path.join(folder, 'pyopencl');
  cpSync(installed, copy, { recursive: true });
  cpSync(loader, path.join(copy, '.libs', BUNDLED), { dereference: true });
  const binding = readdirSync(copy).find((name) => /^_cl\..*\.so$/.test(name));
  for (const change of [
    ['--set-soname', BUNDLED, path.join('.libs', BUNDLED)],
    ['--replace-needed', 'libOpenCL.so.1', BUNDLED, binding],
    ['--force-rpath', '--set-rpath', '$ORIGIN/.libs', binding],
  ])
    runBare(['patchelf', ...change], { cwd: copy });
  return folder;
}

describe('pyopencl with a loader of its own', () => {
  for (const [name, own, other] of [
    ['ocl-icd', systemLoader, () => CUDA_LOADER],
    ["the CUDA toolkit's", () => CUDA_LOADER, systemLoader],
  ] as const) {
    it(`is observed under ${name}, with a library that uses the other`, () => {
      const folder = wheelWith(own());
      const env = { ...withDrivers(POCL), PYTHONPATH: folder };
      const script = sourcePath('opencl/beside_library.py');
      const { stdout, directory, ranks } = recordUnharmed([PYTHON, script, other()], { env });
      assert.equal(stdout, `0 2 4 6\n${BUNDLED}\n`);
      const [{ calls }] = ranks;
      assert.deepEqual(
        [calls.clCreateBuffer, calls.clEnqueueNDRangeKernel, calls.clEnqueueReadBuffer],
        [1, 1, 1],
      );
      assert.deepEqual(
        json('objects', directory).flatMap(({ kind, location, alive }) =>
          kind === 'buffer' ? [[location, alive]] : [],
        ),
        [[locationOf('opencl/twice.py', 'cl.Buffer'), false]],
      );
    });
  }
});
