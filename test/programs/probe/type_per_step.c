// type_per_step STEPS BLOCKS [SEED]: each step describes the particles that migrate with a new indexed type,
// sends them to the next rank and frees the type. Each element holds its own index.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int steps = atoi(argv[1]), blocks = atoi(argv[2]);
  int rank, size;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (argc > 3) srand(atoi(argv[3]));
  int *all = calloc(8 * blocks, sizeof(int)), *arrived = calloc(blocks, sizeof(int));
  int* chosen = calloc(blocks, sizeof(int));
  for (int index = 0; index < 8 * blocks; index++) all[index] = index;
  for (int step = 0; step < steps; step++) {
    MPI_Datatype type;
    for (int block = 0; block < blocks; block++) chosen[block] = 8 * block + rand() % 7;
    MPI_Type_create_indexed_block(blocks, 1, chosen, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Sendrecv(all, 1, type, (rank + 1) % size, 0, arrived, blocks, MPI_INT, (rank + size - 1) % size, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
  }
  if (rank == 0) puts("done");
  return MPI_Finalize();
}
