// Twenty call sites each send 32 KiB, 400 times.
#include <mpi.h>

enum { COUNT = 8192 };
static int out[COUNT], in[COUNT];

#define ONE \
  MPI_Sendrecv(out, COUNT, MPI_INT, 0, 0, in, COUNT, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
#define FIVE ONE ONE ONE ONE ONE

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  for (out[0] = 1; out[0] <= 400; out[0]++) {
    FIVE FIVE FIVE FIVE
  }
  return MPI_Finalize();
}
