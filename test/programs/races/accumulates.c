// Three ranks accumulate into rank 0's windows, and fetch the result. With an argument, rank 0 spoils a sum.
#include <mpi.h>

struct pair {
  double cost;
  int owner;
};

int main(int argc, char** argv) {
  int rank, *sums, terms[2], fetched[2];
  struct pair mine[3], *best;
  MPI_Win pairs, totals;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Win_allocate(sizeof mine, sizeof *best, MPI_INFO_NULL, MPI_COMM_WORLD, &best, &pairs);
  for (int i = 0; i < 3; i++) best[i] = (struct pair){i == 2 ? -1 : 1e9, -1};
  for (int i = 0; i < 3; i++) mine[i] = (struct pair){i == rank ? i : 50 + rank, rank};
  MPI_Win_fence(0, pairs);
  for (int i = 0; i < 3; i++)
    MPI_Accumulate(mine + i, 1, MPI_DOUBLE_INT, 0, i, 1, MPI_DOUBLE_INT, MPI_MINLOC, pairs);  // [minloc]
  MPI_Win_fence(0, pairs);                                                                    // [pairs]

  MPI_Win_allocate(3 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &sums, &totals);
  for (int i = 0; i < 3; i++) sums[i] = 100 * i;
  for (int i = 0; i < 2; i++) terms[i] = rank + 10 * i;
  MPI_Win_fence(0, totals);
  MPI_Accumulate(terms, 2, MPI_INT, 0, 1, 2, MPI_INT, MPI_SUM, totals);  // [sum]
  MPI_Barrier(MPI_COMM_WORLD);
  if (argc > 1 && rank == 0) sums[2] = -1000;
  MPI_Win_fence(0, totals);                                // [closing]
  MPI_Get(fetched, 2, MPI_INT, 0, 1, 2, MPI_INT, totals);  // [get]
  MPI_Win_fence(0, totals);
  MPI_Win_free(&totals);
  MPI_Win_free(&pairs);
  return MPI_Finalize();
}
