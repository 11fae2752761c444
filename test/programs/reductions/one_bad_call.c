// Each loop has a fault in one of its calls, and good calls after it. For 2 ranks.
#include <limits.h>
#include <math.h>
#include <mpi.h>

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int call = 1; call <= 5; call++) {
    int counts[3] = {0, 0, call == 2 ? INT_MAX : 1}, totals[3], word = call;
    MPI_Allreduce(counts, totals, 3, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Bcast(&word, 1, rank == 1 && call == 3 ? MPI_FLOAT : MPI_INT, 0, MPI_COMM_WORLD);
  }
  for (int call = 1; call <= 1000; call++) {
    double terms[12] = {0}, sums[12];
    if (rank == 1 && call == 901) terms[9] = NAN;
    MPI_Allreduce(terms, sums, 12, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
