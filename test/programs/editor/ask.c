// Rank 0 reads a number from standard input, while the others wait for it with a request pending.
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  int rank, size, number = 0, echo = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (rank == 0) {
    for (int peer = 1; peer < size; peer++) {
      for (int i = 0; i < 3 * peer; i++) {
        MPI_Send(&i, 1, MPI_INT, peer, 1, MPI_COMM_WORLD);  // GREET
      }
    }
    printf("Number?\n");
    fflush(stdout);
    if (scanf("%d", &number) != 1) MPI_Abort(MPI_COMM_WORLD, 2);
    for (int peer = 1; peer < size; peer++) {
      MPI_Send(&number, 1, MPI_INT, peer, 2, MPI_COMM_WORLD);
      MPI_Send(&number, 1, MPI_INT, peer, 7, MPI_COMM_WORLD);
    }
  } else {
    MPI_Request request;
    for (int i = 0; i < 3 * rank; i++) {
      MPI_Recv(&echo, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Irecv(&echo, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, &request);            // PENDING
    MPI_Recv(&number, 1, MPI_INT, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // WAIT
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    printf("Rank %d got %d\n", rank, number + echo);
  }
  MPI_Finalize();
  return 0;
}
