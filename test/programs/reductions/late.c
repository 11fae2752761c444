// late STEPS GATE: every sum overflows. The first is completed last, once the file GATE exists.
#include <limits.h>
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int large = INT_MAX, early, sum;
  MPI_Request request;
  MPI_Iallreduce(&large, &early, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
  for (int step = atoi(argv[1]); step > 0; step--) {
    MPI_Allreduce(&large, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    usleep(50);
  }
  while (access(argv[2], F_OK) != 0) usleep(10000);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return MPI_Finalize();
}
