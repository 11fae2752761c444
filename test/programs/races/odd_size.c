// A correct program, whose window MPICH 4.0 misplaces on rank 1.
#include <mpi.h>

enum { kCells = 10 };

int main(int argc, char** argv) {
  int rank, *cells, data[4] = {1, 2, 3, 4};
  MPI_Win win;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Win_allocate(kCells * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
  for (int i = 0; i < kCells; i++) cells[i] = 0;
  MPI_Win_fence(0, win);
  if (rank == 0) MPI_Put(data, 4, MPI_INT, 1, 6, 4, MPI_INT, win);
  if (rank == 0) MPI_Accumulate(data, 1, MPI_INT, 1, 2, 1, MPI_INT, MPI_SUM, win);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_fence(0, win);
  MPI_Win_free(&win);
  return MPI_Finalize();
}
