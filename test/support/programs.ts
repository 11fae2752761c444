import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

export const ROOT = path.resolve(__dirname, '..', '..');

function mpi(name, launcherArguments) {
  return {
    name,
    compilers: { '.c': `mpicc.${name}`, '.cpp': `mpicxx.${name}`, '.f90': `mpif90.${name}` },
    /** The user's own launch line. */
    launch: (ranks, ...command) => [`mpirun.${name}`, ...launcherArguments, '-n', `${ranks}`, ...command],
  };
}

export const OPEN_MPI = mpi('openmpi', ['--oversubscribe']);
export const MPICH = mpi('mpich', []);
export const BOTH_MPIS = [OPEN_MPI, MPICH];

/** CI runs as root, which Open MPI refuses unless told twice. */
export const JOB_ENVIRONMENT = {
  ...process.env,
  OMPI_ALLOW_RUN_AS_ROOT: '1',
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: '1',
};

const scratchRoot = mkdtempSync(path.join(tmpdir(), 'rankscope-test-'));
process.on('exit', () => rmSync(scratchRoot, { recursive: true, force: true }));

/** A new empty folder, removed when the tests end. */
export function scratch(prefix = 'scratch') {
  return mkdtempSync(path.join(scratchRoot, `${prefix}-`));
}

export function sourcePath(source) {
  return path.resolve(ROOT, 'test', 'programs', source);
}

const built = new Map();

/** Builds a program of test/programs as a user would, with `-g`; without an MPI, by the plain compiler. */
export function compile(source, library?, flags = []) {
  const key = JSON.stringify([source, library?.name, flags]);
  if (!built.has(key)) {
    const { name, ext } = path.parse(source);
    const compiler = library?.compilers[ext] ?? { '.c': 'cc', '.cpp': 'c++', '.f90': 'gfortran' }[ext];
    const folder = scratch('build');
    const args = ['-g', sourcePath(source), '-o', name, ...flags, '-lm'];
    execFileSync(compiler, args, { cwd: folder, timeout: 120_000 });
    built.set(key, path.join(folder, name));
  }
  return built.get(key);
}

/** The location of the first line of a test program that contains `marker`. */
export function locationOf(source, marker = 'HERE') {
  const file = sourcePath(source);
  const line =
    readFileSync(file, 'utf8')
      .split('\n')
      .findIndex((text) => text.includes(marker)) + 1;
  if (line === 0) throw new Error(`${source} has no line with ${marker}`);
  return { file, line };
}
