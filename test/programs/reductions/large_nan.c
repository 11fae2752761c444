// Busy lines that sum 64 KiB. Late in each, rank 1 passes a NaN once.
#include <math.h>
#include <mpi.h>

enum { COUNT = 8192, CALLS = 1500 };
static double mine[COUNT], result[COUNT];

int main(int argc, char** argv) {
  int rank;
  MPI_Request request;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int call = 1; call <= CALLS; call++) {
    mine[4321] = rank == 1 && call == 1234 ? NAN : 1;
    MPI_Allreduce(mine, result, COUNT, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);             /* BLOCKING */
    MPI_Iallreduce(mine, result, COUNT, MPI_DOUBLE, MPI_PROD, MPI_COMM_WORLD, &request); /* NONBLOCKING */
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Exscan(mine, result, COUNT, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); /* IN_NO_RESULT */
  }
  return MPI_Finalize();
}
