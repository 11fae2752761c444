// Rank 0 echoes its input; every rank writes to both streams and exits with the code given.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  int rank, size;
  char line[256];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (rank == 0 && argc > 2 && fgets(line, sizeof line, stdin)) printf("read %s", line);
  printf("out %d of %d\n", rank, size);
  fprintf(stderr, "err %d\n", rank);
  fflush(stdout);
  MPI_Barrier(MPI_COMM_WORLD);  // HERE
  MPI_Finalize();
  return argc > 1 ? atoi(argv[1]) : 0;
}
