// solver STEPS [CHANGED_STEP [MICROSECONDS]]: sums a series that is shared out among the ranks. The last rank
// gives another value in the changed step. If that is negative, rank 0 never comes to it.
#include <math.h>
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

enum { kTerms = 1200, kBins = 12 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, size;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int steps = atoi(argv[1]), changed = argc > 2 ? atoi(argv[2]) : 0;
  const int last = rank == size - 1;
  for (int step = 1; step <= steps; step++) {
    int counts[kBins] = {0}, totals[kBins];
    double part = 0, residual;
    for (int term = rank; term < kTerms; term += size) {
      part += exp(-step / 20.0) / (term + 1);
      counts[term / 100] += step * (term / 100 + 1);
    }
    if (last && step == changed) part += 0.5;
    while (rank == 0 && step == -changed) sleep(1);
    MPI_Allreduce(&part, &residual, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); /* RESIDUAL */
    MPI_Reduce(counts, totals, kBins, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);  /* COUNTS */
    if (argc > 3) usleep(atoi(argv[3]));
  }
  return MPI_Finalize();
}
