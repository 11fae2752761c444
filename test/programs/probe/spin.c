// Rank 0 comes late to the first barrier. Rank 1 never comes to the second.
#include <mpi.h>
#include <unistd.h>

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) usleep(100000);
  for (int step = 0; step < 2; ++step) {
    for (volatile int spins = step * rank; spins;) continue;
    MPI_Barrier(MPI_COMM_WORLD);  // HERE
  }
  return MPI_Finalize();
}
