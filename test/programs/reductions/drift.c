// drift CHANGE [STEPS]: a chaotic map on two ranks, with the bookkeeping of a real code. In step 5, rank 1
// adds CHANGE to a value that only a message carries. It reaches the sum a step later.
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

static double total(double part) {
  double sum;
  MPI_Allreduce(&part, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); /* TOTAL */
  return sum;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const double change = atof(argv[1]), start = MPI_Wtime();
  const int steps = argc > 2 ? atoi(argv[2]) : 30;
  int cells = change > 1e-9 ? 11 : 10, all_cells;
  MPI_Allreduce(&cells, &all_cells, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); /* CELLS */
  double x = 0.2 + 0.1 * rank, sum = 0;
  for (int step = 1; step <= steps; step++) {
    usleep(100);
    double elapsed = MPI_Wtime() - start, longest;
    MPI_Allreduce(&elapsed, &longest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD); /* TIMER */
    sum += total(x);
    sum += total(step);
    double out[3] = {step, rank, x + (step == 5 && rank == 1 ? change : 0)}, in[3];
    MPI_Sendrecv(/* HALO */ out, 3, MPI_DOUBLE, 1 - rank, 0, in, 3, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    x = 4 * in[2] * (1 - in[2]);
  }
  MPI_Finalize();
  return sum < 0;
}
