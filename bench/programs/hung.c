// Rank 1 never comes to the barrier.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) {
    puts("hung");
    fflush(stdout);
    for (;;) pause();
  }
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
