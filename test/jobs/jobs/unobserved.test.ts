import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { json, rankscope } from '../../support/cli';
import { newRecording, writeScript } from '../../support/processes';
import {
  BOTH_MPIS,
  compile,
  MPICH,
  OPEN_MPI,
  scratch,
  sourcePath,
  WITH_OWN_TMPDIR,
} from '../../support/programs';

/** Checks that the job has one finding, which both `run` and `report` give. */
function assertExplained(command, message, { env = {}, kind = 'not-observed' } = {}) {
  const directory = newRecording();
  const { stderr } = rankscope(['run', '--out', directory, '--timeout', '100', '--', ...command], { env });
  const { findings } = json('report', directory);
  assert.deepEqual(
    findings.map((finding) => finding.kind),
    [kind],
  );
  assert.match(findings[0].message, message);
  assert.match(stderr.replace(/\s+/g, ' '), message);
}

function linkStatically() {
  const program = path.join(scratch(), 'static');
  const [compiler, ...flags] = execFileSync('mpicc.mpich', ['-static-mpi', '-show'], { encoding: 'utf8' })
    .trim()
    .split(/\s+/);
  execFileSync(compiler, [sourcePath('launch/greet.c'), '-s', '-o', program, ...flags]);
  return program;
}

describe('a job that shows nothing is explained', () => {
  const greet = (mpi) => compile('launch/greet.c', mpi);

  it('a program that uses neither MPI nor OpenCL', () => {
    assertExplained(['true'], /true is linked against neither MPI nor OpenCL/);
  });

  it('a statically linked MPI', () => {
    assertExplained(MPICH.launch(2, linkStatically()), /has MPI linked statically/);
  });

  for (const [mpi, other] of [BOTH_MPIS, BOTH_MPIS.toReversed()]) {
    it(`a program that ${mpi.name} does not find`, () => {
      assertExplained(mpi.launch(1, './absent'), /absent does not exist\. Build it/);
    });

    it(`the launcher of ${other.name} with a program of ${mpi.name}`, () => {
      assertExplained(other.launch(2, ...WITH_OWN_TMPDIR, greet(mpi)), new RegExp(`mpirun\\.${mpi.name}`), {
        kind: 'launcher-mismatch',
      });
    });
  }

  it('an OpenSHMEM program', () => {
    const program = compile('launch/shmem.c', OPEN_MPI, ['-loshmem']);
    // With that component, Open MPI 4.1 crashes in shmem_finalize.
    assertExplained(OPEN_MPI.launch(2, '--mca', 'osc', '^rdma', program), /uses OpenSHMEM/);
  });

  it('a line that sets LD_PRELOAD itself', () => {
    assertExplained(
      OPEN_MPI.launch(1, '-x', 'LD_PRELOAD=libm.so.6', greet(OPEN_MPI)),
      /sets LD_PRELOAD itself/,
    );
    assertExplained(
      MPICH.launch(1, '-env', 'LD_PRELOAD', 'libm.so.6', greet(MPICH)),
      /sets LD_PRELOAD itself/,
    );
  });

  it('a script that clears the environment', () => {
    assertExplained([writeScript(`#!/bin/sh\nenv -i ${greet(MPICH)}\n`)], /"env -i" keeps the probe/);
  });

  it('a script whose launcher is missing', () => {
    assertExplained(
      [writeScript('#!/bin/sh\nmpirun.absent -n 2 ./a.out\n')],
      /"mpirun.absent" was not found/,
    );
  });

  it('a missing script', () => {
    assertExplained(['/usr/bin/python3', 'absent.py'], /absent\.py does not exist/);
  });

  it('more ranks than slots', () => {
    const ranks = `${availableParallelism() + 1}`;
    assertExplained(
      ['mpirun.openmpi', '-n', ranks, greet(OPEN_MPI)],
      /too few for \d+\. Give mpirun --oversubscribe/,
    );
  });

  it('Open MPI as root', function () {
    if (process.getuid() !== 0) this.skip();
    const env = { OMPI_ALLOW_RUN_AS_ROOT: undefined, OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: undefined };
    assertExplained(OPEN_MPI.launch(1, greet(OPEN_MPI)), /refuses to run as root/, { env });
  });

  it('no OpenCL platform', () => {
    const program = compile('launch/first_platform.c', undefined, ['-lOpenCL']);
    assertExplained([program], /found no platform.*pocl-opencl-icd/, { env: { OCL_ICD_VENDORS: scratch() } });
  });

  it('a command that fails for its own reasons', () => {
    assertExplained(['sh', '-c', 'cd /bin && mpirun.mpich -n 1 ./false'], /failed with exit code 1 before/);
    assertExplained(['sh', '-c', 'exit 3'], /failed with exit code 3 before its first call/);
  });
});
