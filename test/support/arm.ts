// Runs the cross-built package, and Debian's programs for Arm, under qemu.
import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { CACHE, JOB_ENVIRONMENT, ROOT, scratch, sourcePath } from './programs';

/** "npm run test:platforms" writes it. */
export const ARM_PACKAGE = path.join(ROOT, 'build', 'rankscope-linux-arm64.vsix');
export const ARM_SYSTEM = path.join(CACHE, 'programs-linux-arm64');
const HEADERS = path.join(CACHE, 'headers-linux-arm64', 'usr');
const LIBRARIES = path.join(ARM_SYSTEM, 'usr', 'lib', 'aarch64-linux-gnu');
const COMPILER = path.join(CACHE, 'compiler-linux-x64-for-linux-arm64', 'bin', 'aarch64-conda-linux-gnu-g++');
const MPIS = {
  mpich: ['include/aarch64-linux-gnu/mpich', 'libmpich.so.12'],
  openmpi: ['lib/aarch64-linux-gnu/openmpi/include', 'libmpi.so.40'],
};

/**
 * qemu has no `process_vm_readv`, which Open MPI would retry for ever. With UCX's own choice of transports, MPICH
 * sometimes hangs in MPI_Finalize there, also without RankScope.
 */
const TRANSPORTS = 'OMPI_MCA_btl_vader_single_copy_mechanism=none UCX_TLS=self,posix';

const folder = scratch('arm');

/** A file of the unpacked package. */
export function packaged(...file) {
  if (!existsSync(path.join(folder, 'extension'))) execFileSync('unzip', ['-q', ARM_PACKAGE, '-d', folder]);
  return path.join(folder, 'extension', ...file);
}

export function compileForArm(source, mpi, flags = []) {
  const [headers, library] = MPIS[mpi.name];
  const { name, ext } = path.parse(source);
  const program = path.join(scratch('build'), name);
  execFileSync(
    ext === '.c' ? COMPILER.replace(/g\+\+$/, 'gcc') : COMPILER,
    [
      ...[
        '-g',
        '-w',
        '-specs=builtin.specs',
        `-I${path.join(HEADERS, headers)}`,
        sourcePath(source),
        '-o',
        program,
      ],
      ...[...flags, path.join(LIBRARIES, library), '-lm', '-pthread', '-Wl,--allow-shlib-undefined'],
    ],
    { stdio: 'pipe', timeout: 120_000 },
  );
  return program;
}

/**
 * The words that run an Arm program. Where this machine's RankScope has preloaded its probe, the program gets the
 * package's instead. The processor has SVE, and signs return addresses in a way that is quick to emulate.
 */
export function onArm() {
  const script = path.join(scratch('qemu'), 'on-arm');
  const probe = packaged('dist', 'native', 'librankscope.so');
  const qemu = `qemu-aarch64 -cpu max,pauth-impdef=on -L '${ARM_SYSTEM}'`;
  // So that the recording names each library by a path that this machine has too.
  const libraries = `-E 'LD_LIBRARY_PATH=${ARM_SYSTEM}/lib/aarch64-linux-gnu:${LIBRARIES}'`;
  const preload = `\${LD_PRELOAD:+-E 'LD_PRELOAD=${probe}'}`;
  writeFileSync(
    script,
    `exec env -u LD_PRELOAD -u OPENCL_LAYERS ${TRANSPORTS} ${qemu} ${libraries} ${preload} "$@"\n`,
  );
  return ['sh', script];
}

/** Runs Arm's Node, and parses what it prints. */
export function jsonFromArmNode(...args) {
  const system = path.join(CACHE, 'node-linux-arm64');
  const node = ['-cpu', 'neoverse-n1', '-L', system, path.join(system, 'usr', 'bin', 'node')];
  const options = { env: JOB_ENVIRONMENT, encoding: 'utf8', timeout: 100_000 };
  return JSON.parse(execFileSync('qemu-aarch64', [...node, ...args], options));
}
