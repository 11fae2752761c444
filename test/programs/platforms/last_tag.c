/* A busy exchange that takes any tag and sends a new one each time. Rank 0 makes one exchange too many. */
#include <mpi.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, sent = 1, received;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int peer = 1 - rank, steps = 300 + peer;
  for (int step = 0; step < steps; step++) {
    MPI_Sendrecv(&sent, 1, MPI_INT, peer, step % 4, &received, 1, MPI_INT, peer, MPI_ANY_TAG, /* HERE */
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  return MPI_Finalize();
}
