import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { CACHE, compile, OPEN_MPI_5 } from './programs';

const works = (command, ...args) => spawnSync(command, args, { timeout: 60_000 }).status === 0;

/** A hook that skips its tests unless the machine has an NVIDIA GPU and CUDA's compiler. */
export function needsCuda() {
  if (!works('nvidia-smi', '-L') || !works('nvcc', '--version')) this.skip();
}

const prefix = path.join(CACHE, 'openmpi5');

export const compileCuda = (source) =>
  compile(`gpu/${source}`, {
    compilers: { '.cu': 'nvcc' },
    linkFlags: [
      ...['-arch=native', `-I${prefix}/include`, `-L${prefix}/lib`, '-lmpi'],
      ...['-Xlinker', `-rpath=${prefix}/lib`],
    ],
  });

/** Open MPI 5's two ways to move device memory, which conda-forge's build leaves switched off. */
export const CUDA_AWARE = Object.entries({
  ob1: ['--mca', 'btl', 'self,smcuda'],
  ucx: ['--mca', 'pml_ucx_tls', 'any', '--mca', 'pml_ucx_devices', 'any', '-x', 'UCX_TLS=self,sm,cuda'],
}).map(([name, flags]) => ({
  name,
  launch: (ranks, ...command) =>
    OPEN_MPI_5.launch(ranks, '--mca', 'opal_cuda_support', '1', '--mca', 'pml', name, ...flags, ...command),
}));
