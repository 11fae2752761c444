// late SUMS GATE: every sum overflows. The first is completed last, once the file GATE exists.
#include <limits.h>
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

enum { BATCH = 100 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int large = INT_MAX, early, sums[BATCH];
  MPI_Request request, batch[BATCH];
  MPI_Iallreduce(&large, &early, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
  for (int left = atoi(argv[1]); left > 0; left -= BATCH) {
    for (int index = 0; index < BATCH; index++)
      MPI_Iallreduce(&large, &sums[index], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &batch[index]);
    MPI_Waitall(BATCH, batch, MPI_STATUSES_IGNORE);
    usleep(20000);
  }
  while (access(argv[2], F_OK) != 0) usleep(10000);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return MPI_Finalize();
}
