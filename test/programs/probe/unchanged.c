// Sends itself one large buffer 40 times. One byte changes before every fourth message, each time further on.
#include <mpi.h>

enum { kBytes = 300001, kMessages = 40, kStride = 29989 };

static unsigned char out[kBytes], in[kBytes];

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  for (int index = 0; index < kBytes; index++) out[index] = index % 251;
  for (int message = 0; message < kMessages; message++) {
    if (message % 4 == 0) out[1000 + message / 4 * kStride] = 255;
    MPI_Sendrecv(out, kBytes, MPI_BYTE, 0, 0, in, kBytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  return MPI_Finalize();
}
