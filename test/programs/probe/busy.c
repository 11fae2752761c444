// busy STEPS ELEMENTS [own]: each step sums ELEMENTS copies of its number, and every thousandth also
// broadcasts it. With `own`, the sum has a user-defined operator, which is slow to check.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static void add(void* in, void* inout, int* count, MPI_Datatype* type) {
  (void)type;
  for (int index = 0; index < *count; index++) ((int*)inout)[index] += ((int*)in)[index];
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int steps = atoi(argv[1]), elements = atoi(argv[2]);
  int *mine = calloc(elements, sizeof(int)), *sum = calloc(elements, sizeof(int));
  MPI_Op op = MPI_SUM;
  if (argc > 3) MPI_Op_create(add, 1, &op);
  for (int step = 1; step <= steps; step++) {
    for (int index = 0; index < elements; index++) mine[index] = step;
    MPI_Allreduce(mine, sum, elements, MPI_INT, op, MPI_COMM_WORLD);
    if (step % 1000 == 0) MPI_Bcast(&step, 1, MPI_INT, 0, MPI_COMM_WORLD);
  }
  printf("last sum %d\n", sum[elements - 1]);
  if (argc > 3) MPI_Op_free(&op);
  return MPI_Finalize();
}
