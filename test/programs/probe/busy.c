// busy STEPS ELEMENTS: each step sums ELEMENTS copies of its number, and every thousandth also broadcasts it.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int steps = atoi(argv[1]), elements = atoi(argv[2]);
  int *mine = calloc(elements, sizeof(int)), *sum = calloc(elements, sizeof(int));
  for (int step = 1; step <= steps; step++) {
    for (int index = 0; index < elements; index++) mine[index] = step;
    MPI_Allreduce(mine, sum, elements, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (step % 1000 == 0) MPI_Bcast(&step, 1, MPI_INT, 0, MPI_COMM_WORLD);
  }
  printf("last sum %d\n", sum[elements - 1]);
  return MPI_Finalize();
}
