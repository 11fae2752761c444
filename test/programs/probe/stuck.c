// Three ranks that never finish: one blocks, one polls, and one streams large buffers to itself.
#include <mpi.h>
#include <unistd.h>

static int large[1 << 21], copy[1 << 21];

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, value = 42, done = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Request request;
  if (rank == 0) MPI_Ssend(&value, 1, MPI_INT, 2, 7, MPI_COMM_WORLD);                        /* BLOCKS */
  if (rank == 1) MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 8, MPI_COMM_WORLD, &request); /* PENDING */
  while (rank == 1 && !done) {
    MPI_Test(&request, &done, MPI_STATUS_IGNORE); /* POLLS */
    usleep(1000);
  }
  for (;; usleep(20000)) {
    MPI_Sendrecv(large, 1 << 21, MPI_INT, 0, 0, copy, 1 << 21, MPI_INT, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
  }
}
