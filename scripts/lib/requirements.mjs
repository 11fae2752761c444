// What each task needs, as Debian and Ubuntu package names. The value is a command or file that shows the
// package is there, however it was installed; null means to ask dpkg.
import { targetNamed } from './targets.mjs';

const BUILD = {
  'build-essential': 'c++',
  cmake: 'cmake',
  'ninja-build': 'ninja',
  pkgconf: 'pkg-config',
  'libdw-dev': '/usr/include/elfutils/libdwfl.h',
  'libmbedtls-dev': '/usr/include/mbedtls/ssl.h',
  'ocl-icd-opencl-dev': null,
};

const MPIS = {
  'libopenmpi-dev': null,
  'libmpich-dev': null,
  mpich: null,
  'openmpi-bin': null,
};

const OTF2 = { 'libopen-trace-format2-dev': '/usr/include/otf2/otf2.h' };

const EXAMPLE = { 'pocl-opencl-icd': null };

const LINT = { 'clang-format': 'clang-format', 'clang-tidy': 'clang-tidy' };

const APPLICATIONS = { hpcc: 'hpcc', lammps: 'lmp', 'lammps-examples': null };

const TEST = {
  ...APPLICATIONS,
  'chromium-headless-shell': 'chromium-headless-shell',
  clinfo: 'clinfo',
  clpeak: 'clpeak',
  'default-jdk-headless': 'javac',
  'dropbear-bin': 'dropbearkey',
  elfutils: 'eu-stack',
  gdb: 'gdb',
  gfortran: 'gfortran',
  git: 'git',
  iproute2: 'ss',
  'libclblast-dev': null,
  libjemalloc2: null,
  'libpetsc-real-dev': null,
  munge: 'munge',
  oclgrind: 'oclgrind',
  'opencl-clhpp-headers': null,
  'openssh-client': 'ssh',
  'otf2-tools': 'otf2-print',
  patchelf: 'patchelf',
  procps: 'ps',
  'python3-dev': null,
  'python3-mpi4py': null,
  'python3-numpy': null,
  'python3-pyopencl': null,
  'python3-pytest': null,
  'slurm-client': 'srun',
  slurmctld: null,
  slurmd: null,
  unzip: 'unzip',
};

const BENCH = {
  ...APPLICATIONS,
  'chromium-headless-shell': 'chromium-headless-shell',
  eztrace: 'eztrace',
  gdb: 'gdb',
  gromacs: 'gmx_mpi',
  'libpetsc-real-dev': null,
  'linux-perf': 'perf',
  'python3-mpi4py': null,
  'python3-numpy': null,
  time: '/usr/bin/time',
};

const EDITOR = {
  'code-server': { packages: ['code-server=4.114'], file: 'share/code-server/out/node/entry.js' },
};

/** The CUDA toolkit's OpenCL loader, which needs no GPU. */
const CUDA_LOADER = {
  'cuda-opencl': { packages: ['cuda-opencl=13.2'], file: 'targets/x86_64-linux/lib/libOpenCL.so.1' },
};

const withMpi4py = (mpi) => ({
  packages: [mpi, 'python=3.12', 'mpi4py=4.1', 'numpy'],
  file: 'lib/python3.12/site-packages/mpi4py',
});

/** It has the header of MPI's standard ABI. Once it is installed, every build has that back end. */
const MPICH_5 = { mpich5: withMpi4py('mpich=5') };

/** The compiler for glibc 2.28. Once it is installed, every build uses it: see native/portable.cmake. */
const PORTABLE = compilerFor(targetNamed());

function compilerFor({ compilerFolder, compiler }) {
  return { [compilerFolder]: compiler };
}

/** What a build for another processor takes from that processor's packages. */
function headersFor({ systemFolder, debian }) {
  const packages = [
    ...['libdw-dev', 'libdw1', 'libelf-dev', 'libelf1', 'libmbedtls-dev', 'opencl-c-headers'],
    ...['libopenmpi-dev', 'libmpich-dev', ...Object.keys(OTF2)],
  ];
  return { [systemFolder]: { architecture: debian, packages } };
}

const OTHER = targetNamed(process.arch === 'arm64' ? 'linux-x64' : 'linux-arm64');
const CROSS = { conda: { ...compilerFor(OTHER), ...MPICH_5 }, foreign: headersFor(OTHER) };

/** What test/platforms/arm.test.ts runs under qemu. */
const ARM_PROGRAMS = {
  'programs-linux-arm64': {
    architecture: 'arm64',
    packages: ['libdw1', 'libmpich12', 'python3-mpi4py'],
    withDependencies: true,
  },
  // Debian 12's is too old.
  'node-linux-arm64': {
    architecture: 'arm64',
    suite: 'trixie',
    packages: ['nodejs', 'libdw1t64'],
    withDependencies: true,
  },
};

/**
 * A task fails without its `system` packages, and goes on without its `wanted` ones. `conda` maps a folder of
 * RankScope's cache to its conda-forge packages. `foreign` maps one to Debian's packages for
 * another processor. Only a task with `installs` installs system packages; `fillsCache` allows the other two kinds.
 */
export const TASKS = {
  build: { system: BUILD, wanted: { ...MPIS, ...OTF2 } },
  package: { system: { ...BUILD, ...MPIS, ...OTF2 }, conda: { ...PORTABLE, ...MPICH_5 } },
  cross: { fillsCache: true, system: BUILD, ...CROSS },
  example: { installs: true, system: BUILD, wanted: { ...MPIS, ...OTF2, ...EXAMPLE } },
  lint: { system: { ...BUILD, ...MPIS, ...OTF2, ...LINT } },
  bench: {
    system: { ...BUILD, ...MPIS, ...OTF2, ...EXAMPLE, ...BENCH },
    conda: { ...PORTABLE, ...MPICH_5, ...EDITOR },
  },
  test: {
    installs: true,
    system: { ...BUILD, ...MPIS, ...OTF2, ...EXAMPLE, ...LINT, ...TEST },
    conda: {
      ...PORTABLE,
      ...EDITOR,
      ...CUDA_LOADER,
      openmpi5: withMpi4py('openmpi=5'),
      ...MPICH_5,
      // The oldest and the newest whose frames the probe reads.
      'python3.9': { packages: ['python=3.9'], file: 'bin/python3.9' },
      'python3.15': { packages: ['python=3.15'], file: 'bin/python3.15' },
    },
  },
  platforms: {
    installs: true,
    system: {
      ...BUILD,
      ...MPIS,
      ...OTF2,
      ...EXAMPLE,
      gfortran: 'gfortran',
      patchelf: 'patchelf',
      'python3-pyopencl': null,
      'qemu-user': 'qemu-aarch64',
      unzip: 'unzip',
    },
    foreign: { ...CROSS.foreign, ...ARM_PROGRAMS },
    conda: {
      ...PORTABLE,
      ...CUDA_LOADER,
      'intel-opencl': { packages: ['intel-opencl-rt=2026'], file: 'lib/intel-ocl-cpu/libintelocl.so' },
      ...MPICH_5,
      impi: { packages: ['impi_rt=2021.17'], file: 'lib/libmpi.so.12' },
      mvapich: { packages: ['mvapich=4.1'], file: 'lib/libmpi.so' },
      ...CROSS.conda,
    },
  },
};
