// footprint SECONDS: exchanges and reduces buffers of many sizes for that long. Each rank then prints the
// most memory that it ever had resident, mapped files included.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { kLargest = 1 << 17 };

static double out[kLargest], in[kLargest];

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const double end = MPI_Wtime() + atof(argv[1]);
  for (int busy = atof(argv[1]) > 0; busy;) {
    for (int count = 1; count <= kLargest; count *= 2) {
      MPI_Request requests[2];
      MPI_Irecv(in, count, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
      MPI_Isend(out, count, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
      MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
      MPI_Allreduce(out, in, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    busy = MPI_Wtime() < end;
    MPI_Bcast(&busy, 1, MPI_INT, 0, MPI_COMM_WORLD);
  }
  MPI_Finalize();

  char line[256];
  long kibibytes = 0;
  FILE* status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status) != NULL) {
    if (sscanf(line, "VmHWM: %ld", &kibibytes) == 1) printf("peak %ld\n", kibibytes);
  }
  return fclose(status);
}
