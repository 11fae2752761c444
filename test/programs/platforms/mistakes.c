/* Mistakes that are told by an ABI's sizes, constants and handles. The last one ends the job. */
#include <mpi.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int value = 1;
  MPI_Send(&value, 1, MPI_INT, -3, 0, MPI_COMM_WORLD); /* LITERAL */
  MPI_Comm copy, stale;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  stale = copy;
  MPI_Comm_free(&copy);
  MPI_Barrier(stale); /* FREED */
  return MPI_Finalize();
}
