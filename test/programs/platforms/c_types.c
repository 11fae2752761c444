/* The types of C that differ between processors, on two ranks. */
#include <float.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

struct sample {
  long double value;
  char code;
};

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  struct sample sample;
  memset(&sample, 0, sizeof sample);
  sample.value = 1 + 0x1p-60L;
  sample.code = (char)200;
  MPI_Bcast(&sample, sizeof sample, MPI_BYTE, 0, MPI_COMM_WORLD);

  char letter = (char)(rank == 0 ? 200 : 30), total;
  MPI_Allreduce(&letter, &total, 1, MPI_CHAR, MPI_SUM, MPI_COMM_WORLD);

  /* As a binary128, the last has all ones where x87 keeps its exponent. */
  long double parts[3] = {rank == 0 ? 1 : 0x1p-60L, rank == 0 ? 1 : 0x1p-100L, rank * (1 + 0x7fffp-48L)};
  long double sums[3];
  MPI_Allreduce(parts, sums, 3, MPI_LONG_DOUBLE, MPI_SUM, MPI_COMM_WORLD);

  struct {
    long double value;
    int index;
  } mine = {1 + rank * LDBL_EPSILON, rank}, greatest;
  MPI_Allreduce(&mine, &greatest, 1, MPI_LONG_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);

  long double spoiled[2] = {1, rank == 1 ? NAN : 2}, products[2];
  MPI_Allreduce(spoiled, products, 2, MPI_LONG_DOUBLE, MPI_PROD, MPI_COMM_WORLD); /* NAN_HERE */

  if (rank == 0) printf("%d %La %La\n", total, sums[0], sums[1]);
  return MPI_Finalize();
}
