import { execFileSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import path from 'node:path';
import { rankscope } from './cli';
import { newRecording } from './processes';
import { compile, OPEN_MPI, scratch } from './programs';

export const SOLVER = 'paths/solver.c';
export const KSP = 'paths/ksp.c';

/** The solver, optimised, with its library in `libvectors.so`, which is stripped unless `flags` say otherwise. */
export function compileSolver(mpi, flags = ['-s']) {
  const library = path.join(scratch('build'), 'libvectors.so');
  copyFileSync(compile('paths/vectors.c', mpi, ['-O2', '-shared', '-fPIC', ...flags]), library);
  return compile(SOLVER, mpi, ['-O2', library]);
}

/** Debian builds PETSc on Open MPI. */
export function compileKsp() {
  const flags = execFileSync('pkg-config', ['--cflags', '--libs', 'petsc'], { encoding: 'utf8' });
  return compile(KSP, OPEN_MPI, ['-O2', ...flags.trim().split(/\s+/)]);
}

/** Records ksp.c with one of its bugs, whatever becomes of the job. */
export function recordKsp(bug) {
  const directory = newRecording();
  const job = OPEN_MPI.launch(2, compileKsp(), '-bug', `${bug}`);
  const { status } = rankscope(['run', '--out', directory, '--timeout', '100', '--', ...job]);
  return { directory, exitCode: status };
}
