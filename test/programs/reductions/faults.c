// One fault a line, for 2 ranks. Those in loops come long after sampling has begun to thin the line.
#include <limits.h>
#include <math.h>
#include <mpi.h>

enum { kSteps = 4000, kRare = 3501, kLong = 1 << 20 };

static double many[kLong], summed[kLong];

static void keep_own(void* in, void* inout, int* count, MPI_Datatype* type) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  *(int*)inout = rank;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const MPI_Comm world = MPI_COMM_WORLD;
  int rank;
  MPI_Comm_rank(world, &rank);

  double opposite = rank ? INFINITY : -INFINITY, real;
  MPI_Allreduce(&opposite, &real, 1, MPI_DOUBLE, MPI_SUM, world); /* OPPOSITE */
  for (int step = 0; step < 3; step++) {
    MPI_Allreduce(MPI_IN_PLACE, &real, 1, MPI_DOUBLE, MPI_PROD, world); /* SPREADS */
  }
  unsigned hash = 0xC0000000u, checksum;
  MPI_Allreduce(&hash, &checksum, 1, MPI_UNSIGNED, MPI_SUM, world); /* CHECKSUM */

  for (int step = 1; step <= kSteps; step++) {
    int cells = step != kRare ? 1 : rank ? INT_MAX : 5;
    MPI_Allreduce(MPI_IN_PLACE, &cells, 1, MPI_INT, MPI_SUM, world); /* RARE INTEGER */
  }
  for (int step = 1; step <= kSteps; step++) {
    float energy[2] = {1, step == kRare ? 3e38f : 1}, total[2];
    MPI_Reduce(energy, total, 2, MPI_FLOAT, MPI_SUM, 0, world); /* RARE FLOAT */
  }

  many[kLong - 1] = rank ? NAN : 0;
  MPI_Allreduce(many, summed, kLong, MPI_DOUBLE, MPI_SUM, world); /* BEYOND THE CUT */

  MPI_Op op;
  MPI_Op_create(keep_own, 1, &op);
  int zero = 0, chosen;
  MPI_Allreduce(&zero, &chosen, 1, MPI_INT, op, world); /* DISAGREE */
  MPI_Op_free(&op);
  return MPI_Finalize();
}
