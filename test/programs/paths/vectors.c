// A library that calls MPI for its user.
#include <mpi.h>

__attribute__((noinline)) static double total(double mine) {
  double all;
  MPI_Allreduce(&mine, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);  // LIBRARY
  return all;
}

double vector_norm(double x) { return total(x * x) / 2; }

double vector_dot(double x, double y) { return total(x * y) / 2; }

double vector_solve(double x) { return vector_norm(x) + vector_dot(x, 3); }
