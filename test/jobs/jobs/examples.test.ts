import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { appendFileSync, cpSync, existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { buildExample } from '../../../extension/launch/examples';
import { json, record } from '../../support/cli';
import { BOTH_MPIS, OPEN_MPI, ROOT, scratch, WITH_HWLOC_PLUGINS } from '../../support/programs';

/** Runs a correct program, in which RankScope must find no fault. */
function runClean(command) {
  const job = record(command, { env: WITH_HWLOC_PLUGINS });
  const report = json('report', job.directory);
  assert.deepEqual(
    report.findings.filter(({ severity }) => severity !== 'info'),
    [],
  );
  assert.equal(report.complete, true);
  return { ...job, ranks: report.ranks };
}

describe('the examples', () => {
  for (const mpi of BOTH_MPIS) {
    describe(`on ${mpi.name}`, () => {
      const folder = scratch('examples');
      const run = (name, ...args) => runClean(mpi.launch(2, path.join(folder, name), ...args));
      before(() => {
        cpSync(path.join(ROOT, 'examples'), folder, { recursive: true });
        const compilers = [`MPICC=${mpi.compilers['.c']}`, `MPIFC=${mpi.compilers['.f90']}`];
        execFileSync('make', ['-B', ...compilers, 'CFLAGS=-g -O1 -Wall -Wextra -Werror'], {
          cwd: folder,
          timeout: 120_000,
        });
      });

      it('particles has OpenCL objects on each rank, and releases them all', () => {
        const { directory, stdout, ranks } = run('particles', '17', '0');
        assert.match(stdout, /128 particles, 17 steps: done/);
        // mpirun itself lists the OpenCL devices through hwloc, and must not count as a rank.
        assert.deepEqual(
          ranks.map(({ rank, calls }) => [
            rank,
            calls.MPI_Allreduce,
            calls.clEnqueueNDRangeKernel,
            calls.clGetPlatformIDs,
          ]),
          [0, 1].map((rank) => [rank, 34, 54, 1]),
        );
        const objects = json('objects', directory);
        assert.equal(new Set(objects.map(({ id }) => id)).size, objects.length);
        assert.deepEqual(
          objects.filter(({ refCount, alive }) => refCount !== null && alive),
          [],
        );
        for (const rank of [0, 1]) {
          const buffers = objects.filter((object) => object.rank === rank && object.kind === 'buffer');
          assert.deepEqual(
            buffers.map(({ info }) => info.size),
            [2048, 2048, 1024, 256, 32, 64, 96],
          );
        }
      });

      it('heat cools towards its steady state', () => {
        const residuals = [...run('heat', '100', '0').stdout.matchAll(/residual ([\d.]+)/g)].map(
          ([, value]) => Number(value),
        );
        assert.ok(residuals.length === 2 && residuals[1] < residuals[0], `${residuals}`);
      });

      it('pi finds pi', () => assert.match(run('pi').stdout, /65536 intervals: 3\.14159265/));
    });
  }

  it('fit.py finds its line', () => {
    const command = OPEN_MPI.launch(2, '/usr/bin/python3', path.join(ROOT, 'examples', 'fit.py'), '100', '0');
    assert.match(runClean(command).stdout, /step +100 +y = (2\.9|3\.0)\d+ x \+ (1\.9|2\.0)/);
  });

  describe('buildExample', () => {
    it("builds in a folder with spaces and accents, and keeps the user's edits", async () => {
      const folder = path.join(scratch(), 'mes données', 'exemples');
      const { program, source, ranks, cwd } = await buildExample(folder);
      assert.deepEqual([existsSync(program), ranks, cwd], [true, 4, folder]);
      appendFileSync(source, '#error mine\n');
      await assert.rejects(buildExample(folder), {
        name: 'UserError',
        message: /did not compile.*#error mine/s,
      });
      assert.match(readFileSync(source, 'utf8'), /#error mine/);
    });

    it('names the package when there is no mpicc', async () => {
      const { PATH } = process.env;
      process.env.PATH = scratch();
      try {
        await assert.rejects(buildExample(scratch()), { name: 'UserError', message: /libopenmpi-dev/ });
      } finally {
        process.env.PATH = PATH;
      }
    });

    it('can be cancelled', () =>
      assert.rejects(buildExample(scratch(), AbortSignal.abort()), { name: 'AbortError' }));
  });
});
