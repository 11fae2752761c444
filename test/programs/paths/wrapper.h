#pragma once

#include <mpi.h>

static double global_sum(double mine) {
  double all;
  MPI_Allreduce(&mine, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);  // WRAPPER
  return all;
}
