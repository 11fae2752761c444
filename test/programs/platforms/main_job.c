/* What every platform is tested with. Two ranks swap halos for ten steps, and rank 1 then sums a NaN. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double halo[4];
  for (int step = 1; step <= 10; step++) {
    double edge[3] = {rank, step, -0.5};
    MPI_Request request;
    MPI_Irecv(halo, 4, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request); /* RECEIVE */
    MPI_Send(edge, 3, MPI_DOUBLE, 1 - rank, step, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  double mine[2] = {halo[1], rank == 1 ? NAN : 1}, sum[2];
  MPI_Allreduce(mine, sum, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); /* SUM */
  if (rank == 0) printf("sum %d\n", (int)sum[0]);
  return MPI_Finalize();
}
