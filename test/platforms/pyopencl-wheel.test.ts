import assert from 'node:assert/strict';
import { cpSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { json } from '../support/cli';
import { recordUnharmed, runBare } from '../support/harmless';
import { copyRenamed, CUDA_LOADER, POCL, RENAMED_LOADER, systemLoader, withDrivers } from '../support/opencl';
import { locationOf, scratch, sourcePath } from '../support/programs';

const PYTHON = '/usr/bin/python3';

/** A folder with Debian's pyopencl, linked to a renamed copy of a loader as pyopencl's wheels are. */
function wheelWith(loader) {
  const folder = scratch('wheel');
  const installed = runBare([PYTHON, '-c', 'import pyopencl; print(pyopencl.__path__[0], end="")']);
  const copy = path.join(folder, 'pyopencl');
  cpSync(installed, copy, { recursive: true });
  const binding = path.join(
    copy,
    readdirSync(copy).find((name) => /^_cl\..*\.so$/.test(name)),
  );
  copyRenamed(binding, binding);
  copyRenamed(loader, path.join(folder, RENAMED_LOADER));
  return folder;
}

describe('pyopencl with a loader of its own', () => {
  for (const [name, own, other] of [
    ['ocl-icd', systemLoader, () => CUDA_LOADER],
    ["the CUDA toolkit's", () => CUDA_LOADER, systemLoader],
  ] as const) {
    it(`is observed under ${name}, with a library that uses the other`, () => {
      const folder = wheelWith(own());
      const env = { ...withDrivers(POCL), PYTHONPATH: folder, LD_LIBRARY_PATH: folder };
      const script = sourcePath('opencl/beside_library.py');
      const { stdout, directory, ranks } = recordUnharmed([PYTHON, script, other()], { env });
      assert.equal(stdout, `0 2 4 6\n${RENAMED_LOADER}\n`);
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
