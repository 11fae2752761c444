// Calls MPI through the library of vectors.c, and through a wrapper of its own. Rank 1 passes a NaN to both.
#include <math.h>
#include <mpi.h>

#include "wrapper.h"

double vector_norm(double x), vector_solve(double x);

static volatile double sink;

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int step = 1; step <= 6; step++) {
    sink = global_sum(rank == 1 && step == 3 ? NAN : step);                      // MASS
    if (step % 2 == 0) sink = global_sum(rank == 1 && step == 4 ? NAN : -step);  // ENERGY
    sink = vector_solve(step);                                                   // SOLVE
  }
  sink = vector_norm(rank == 1 ? NAN : 1);  // NORM
  return MPI_Finalize();
}
