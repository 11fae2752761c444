// One rank sends to itself. A small message has a NaN once, after a million calls. A large one has it in its
// last element from call 700 on, when the probe has long stopped searching each.
#include <math.h>
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

enum { kSmall = 5, kLarge = 1 << 17 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  double out[kSmall] = {0}, in[kSmall];
  for (int call = 1; call <= 1001000; call++) {
    out[3] = call == 1000003 ? NAN : call;
    MPI_Sendrecv(/* SMALL */ out, kSmall, MPI_DOUBLE, 0, 0, in, kSmall, MPI_DOUBLE, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
  }
  double* large = calloc(kLarge, sizeof *large);
  for (int call = 1; call <= 710; call++) {
    if (call == 700) large[kLarge - 1] = NAN;
    MPI_Bcast(large, kLarge, MPI_DOUBLE, 0, MPI_COMM_SELF); /* LARGE */
    if (call > 700) usleep(10000);
  }
  return MPI_Finalize();
}
