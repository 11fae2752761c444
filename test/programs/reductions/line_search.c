// line_search passing|lasting|hidden: rank 0's norm is NaN in the second of four steps, and if "lasting" in
// the later ones too. If "hidden", the reduction may drop it.
#include <math.h>
#include <mpi.h>
#include <string.h>

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int hidden = strcmp(argv[1], "hidden") == 0, lasting = strcmp(argv[1], "lasting") == 0;
  for (int step = 0; step < 4; step++) {
    double norm = rank == 0 && (step == 1 || (step > 1 && lasting)) ? NAN : 1, total;
    MPI_Allreduce(&norm, &total, 1, MPI_DOUBLE, hidden ? MPI_MAX : MPI_SUM, MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
