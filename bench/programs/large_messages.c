// large_messages LIBRARY ping-pong|allreduce BYTES BATCHES
//
// Prints the seconds that batches of large messages take through the library's own entry points, and then
// through the MPI interface. They alternate, so that drift touches both alike.
#define _GNU_SOURCE
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include <string.h>
#include "direct.h"

enum { kBytesInBatch = 16 << 20 };

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int reduces = strcmp(argv[2], "allreduce") == 0, bytes = atoi(argv[3]), batches = atoi(argv[4]);
  const int count = bytes / (int)sizeof(double);
  double *in = malloc(bytes), *out = malloc(bytes), seconds[2] = {0, 0};
  if (in == NULL || out == NULL) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  for (int index = 0; index < count; index++) in[index] = out[index] = index;
  const struct entry_points ways[2] = {direct_entry_points(argv[1]), {MPI_Send, MPI_Recv, MPI_Allreduce}};
  for (int batch = 0; batch < 2 * batches; batch++) {
    const struct entry_points* mpi = &ways[batch % 2];
    const double start = MPI_Wtime();
    for (int call = 0; call < kBytesInBatch / bytes; call++) {
      // A buffer that has not changed would cost less to keep.
      in[0]++;
      if (reduces) {
        mpi->allreduce(in, out, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
      } else if (call % 2 == rank) {
        mpi->send(in, count, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
      } else {
        mpi->receive(out, count, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      }
    }
    seconds[batch % 2] += MPI_Wtime() - start;
  }
  if (rank == 0) printf("seconds %g %g\n", seconds[0], seconds[1]);
  free(in);
  free(out);
  return MPI_Finalize();
}
