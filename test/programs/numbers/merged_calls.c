// merged_calls [CHANGED_STEP]: an optimiser turns the call in sum() into a jump, which leaves no trace of its
// line. Rank 0 gives another value in the changed step.
#include <mpi.h>
#include <stdlib.h>

__attribute__((noinline)) int sum(double* mine, double* all) {
  return MPI_Allreduce(mine, all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int step = 1; step <= 10; step++) {
    double small = step, large = 1000 * step + (argc > 1 && rank == 0 && step == atoi(argv[1])), all;
    sum(&small, &all);
    sum(&large, &all);
  }
  return MPI_Finalize();
}
