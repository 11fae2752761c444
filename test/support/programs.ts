import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import path from 'node:path';
import { buildOnce } from './build-cache';

export const ROOT = path.resolve(__dirname, '..', '..');
const PLAIN_COMPILERS = { '.c': 'cc', '.cpp': 'c++', '.f90': 'gfortran' };

function mpi(name, launcherArguments) {
  return {
    name,
    compilers: { '.c': `mpicc.${name}`, '.cpp': `mpicxx.${name}`, '.f90': `mpif90.${name}` },
    /** The command that a user would type. */
    launch: (ranks, ...command) => [`mpirun.${name}`, ...launcherArguments, '-n', `${ranks}`, ...command],
  };
}

export const OPEN_MPI = mpi('openmpi', ['--oversubscribe']);
export const MPICH = mpi('mpich', []);
export const BOTH_MPIS = [OPEN_MPI, MPICH];

export const CACHE = path.join(process.env.XDG_CACHE_HOME || path.join(homedir(), '.cache'), 'rankscope');

/** An MPI from conda-forge, which `npm test` installs in RankScope's cache. */
export function condaMpi(name, launcherArguments) {
  const program = (file) => path.join(CACHE, name, 'bin', file);
  return {
    name,
    compilers: { '.c': program('mpicc') },
    python: program('python'),
    linkFlags: [`-Wl,-rpath,${program('../lib')}`],
    launch: (ranks, ...command) => [program('mpirun'), ...launcherArguments, '-n', `${ranks}`, ...command],
  };
}

export const OPEN_MPI_5 = condaMpi('openmpi5', ['--oversubscribe']);
export const MPICH_5 = condaMpi('mpich5', []);
export const STANDARD_ABI = {
  ...MPICH_5,
  name: 'the standard ABI',
  compilers: { '.c': `${MPICH_5.compilers['.c']}_abi` },
};
export const ALL_MPIS = [...BOTH_MPIS, OPEN_MPI_5, MPICH_5];

const scratchRoot = mkdtempSync(path.join(tmpdir(), 'rankscope-test-'));
process.on('exit', () => rmSync(scratchRoot, { recursive: true, force: true }));
// Mocha ends its workers by a signal, which would skip every 'exit' listener.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

/** The environment of every job that a test starts. */
export const JOB_ENVIRONMENT = {
  ...process.env,
  // CI runs as root, and Open MPI needs both of these to allow that.
  OMPI_ALLOW_RUN_AS_ROOT: '1',
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: '1',
  // Two of Open MPI 4's launchers in one folder race to make and remove its session directory.
  TMPDIR: scratchRoot,
  // Each start of a job would otherwise load every OpenCL driver, and search for networks that are not here.
  HWLOC_PLUGINS_PATH: '/nonexistent',
  OMPI_MCA_mtl: '^ofi,psm,psm2',
  OMPI_MCA_pml: 'ob1',
  OMPI_MCA_btl: '^ofi,openib,uct',
  // Several jobs share two cores, so a waiting rank must not keep its own.
  OMPI_MCA_mpi_yield_when_idle: '1',
  // Node would read these certificates at every start, and nothing here uses TLS.
  NODE_EXTRA_CA_CERTS: undefined,
};

/** As users have it. The plug-ins call OpenCL in every process, and bring LLVM's signal handlers with them. */
export const WITH_HWLOC_PLUGINS = { HWLOC_PLUGINS_PATH: undefined };

/** Goes before a program whose ranks each start Open MPI 4 alone. They would race to make its session directory. */
export const WITH_OWN_TMPDIR = ['sh', '-c', 'TMPDIR=$(mktemp -d) exec "$@"', 'sh'];

/** A new empty folder, removed when the tests end. */
export function scratch(prefix = 'scratch') {
  return mkdtempSync(path.join(scratchRoot, `${prefix}-`));
}

export function sourcePath(source) {
  return path.resolve(ROOT, 'test', 'programs', source);
}

const built = new Map();

/**
 * Builds a program of test/programs as a user would, with `-g`. Without an MPI it uses the plain compiler.
 * The same arguments give the same path. A test may delete the program, and the next call restores it.
 */
export function compile(source, library?, flags = []) {
  const { name, ext } = path.parse(source);
  const compiler = library?.compilers[ext] ?? PLAIN_COMPILERS[ext];
  const args = ['-g', '-w', sourcePath(source), '-o', name, ...flags, ...(library?.linkFlags ?? []), '-lm'];
  const key = JSON.stringify([compiler, args]);
  if (!built.has(key)) built.set(key, path.join(scratch('build'), name));
  const program = built.get(key);
  if (existsSync(program)) return program;
  // conda-forge's wrappers would otherwise ask for conda-forge's compiler.
  const env = { ...process.env, OMPI_CC: 'gcc', MPICH_CC: 'gcc' };
  const build = () => execFileSync(compiler, args, { cwd: path.dirname(program), env, timeout: 120_000 });
  // A path in the scratch space is new in every run, so nothing would find the result again.
  if (args.some((arg) => arg.includes(scratchRoot))) build();
  else buildOnce(program, [compiler, PLAIN_COMPILERS[ext]], args, build);
  return program;
}

/** Builds a program whose code all lies in `libNAME.so`, without debug information, as in a system's library. */
export function compileAsLibrary(source, library) {
  const shared = path.join(scratch('build'), `lib${path.parse(source).name}.so`);
  copyFileSync(compile(source, library, ['-g0', '-shared', '-fPIC']), shared);
  execFileSync(library.compilers['.c'], [shared, '-o', `${shared}.main`], { timeout: 120_000 });
  return `${shared}.main`;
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
