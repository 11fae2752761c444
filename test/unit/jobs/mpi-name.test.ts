import assert from 'node:assert/strict';
import { nameOfMpi } from '../../../extension/core/mpi-name';

describe("an MPI's name", () => {
  const names = {
    'Open MPI v4.1.4, package: Debian OpenMPI, ident: 4.1.4': 'Open MPI 4.1.4',
    'MPICH Version:\t4.0.2': 'MPICH 4.0.2',
    'MVAPICH Version:        4.1': 'MVAPICH 4.1',
    'Intel(R) MPI Library 2021.17 for Linux* OS': 'Intel MPI 2021.17',
    'MPI VERSION    : CRAY MPICH version 8.1.28.29 (ANL base 3.4a2)': 'Cray MPICH 8.1.28.29',
  };
  for (const [version, name] of Object.entries(names)) it(name, () => assert.equal(nameOfMpi(version), name));
});
