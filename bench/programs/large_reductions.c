// Fills a call site's allowance with reductions, which leaves the checks much to do at the end.
//
//   mpirun -n 2 ./large_reductions double|complex|minloc|bits|nan|long-double
//
// Rank 0 prints a line after the last one.

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { BYTES = 32 << 10, CALLS = 1000 };

static union {
  double reals[BYTES / sizeof(double)];
  long double wide[BYTES / sizeof(long double)];
} part, whole;

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const char* kind = argv[1];
  MPI_Datatype type = MPI_DOUBLE;
  MPI_Op op = MPI_SUM;
  for (size_t index = 0; index < BYTES / sizeof(double); index++)
    part.reals[index] = strcmp(kind, "nan") == 0 ? NAN : (rank + 1.0) / (index + 3);
  if (strcmp(kind, "complex") == 0) type = MPI_C_DOUBLE_COMPLEX;
  if (strcmp(kind, "minloc") == 0) type = MPI_DOUBLE_INT, op = MPI_MINLOC;
  if (strcmp(kind, "bits") == 0) type = MPI_UNSIGNED, op = MPI_BOR;
  if (strcmp(kind, "long-double") == 0) {
    type = MPI_LONG_DOUBLE;
    for (size_t index = 0; index < BYTES / sizeof(long double); index++)
      part.wide[index] = (rank + 1.0L) / (index + 3);
  }
  MPI_Aint lower, extent;
  MPI_Type_get_extent(type, &lower, &extent);
  for (int call = 0; call < CALLS; call++)
    MPI_Allreduce(&part, &whole, BYTES / extent, type, op, MPI_COMM_WORLD);
  if (rank == 0) puts("done");
  fflush(stdout);
  return MPI_Finalize();
}
