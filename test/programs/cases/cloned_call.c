// With -O2 the compiler clones the call. Rank 1 makes a NaN in the 7th iteration.
#include <math.h>
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double x = 1 + rank, y;
  for (int iteration = 1; iteration <= 10; iteration++) {
    if (rank == 1 && iteration == 7) x = sqrt(-x);
    MPI_Allreduce(&x, &y, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) printf("%d %g\n", iteration, y);
    x = y / 2;
  }
  return MPI_Finalize();
}
