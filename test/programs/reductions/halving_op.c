// An operator that is not associative: the mean of two, which is not the mean of four.
#include <mpi.h>
#include <stdio.h>

static void mean(void* in, void* inout, int* count, MPI_Datatype* type) {
  for (int i = 0; i < *count; i++) ((int*)inout)[i] = (((int*)in)[i] + ((int*)inout)[i]) / 2;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, result;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Op op;
  MPI_Op_create(mean, 1, &op);
  int own = 80 * rank;
  MPI_Allreduce(&own, &result, 1, MPI_INT, op, MPI_COMM_WORLD); /* HERE */
  if (rank == 0) printf("%d\n", result);
  MPI_Op_free(&op);
  return MPI_Finalize();
}
