import path from 'node:path';
import { CACHE, MPICH_5, OPEN_MPI, OPEN_MPI_5 } from './programs';

/** It is linked statically, and has mpi4py 3 for Open MPI. */
export const DEBIAN_PYTHON = '/usr/bin/python3';

/** The oldest and the newest have no mpi4py. */
export const PYTHONS = {
  '3.9': path.join(CACHE, 'python3.9', 'bin', 'python'),
  '3.11': DEBIAN_PYTHON,
  '3.12': MPICH_5.python,
  '3.15': path.join(CACHE, 'python3.15', 'bin', 'python'),
};

const withMpi4py = (name, mpi, python) => ({
  name,
  launch: (ranks, ...words) => mpi.launch(ranks, python, ...words),
});

export const MPI4PY_3 = withMpi4py('mpi4py 3 on Open MPI 4', OPEN_MPI, DEBIAN_PYTHON);
export const MPI4PY_4 = withMpi4py('mpi4py 4 on MPICH 5', MPICH_5, MPICH_5.python);
export const MPI4PY_4_OPEN_MPI = withMpi4py('mpi4py 4 on Open MPI 5', OPEN_MPI_5, OPEN_MPI_5.python);
