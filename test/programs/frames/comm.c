/* Wrappers that end in a call, for wrapped.c. A comment names each line that is on a path. */
#include <mpi.h>

#define APART __attribute__((noinline))

APART void sum(double* x) {
  MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); /* sum */
}

APART static void share(void* buffer, MPI_Datatype type) {
  MPI_Bcast(buffer, 1, type, 0, MPI_COMM_WORLD); /* share */
}

APART void share_one(void* buffer, MPI_Datatype type) { share(buffer, type); /* share_one */ }

volatile int calls;

APART void share_deep(void* buffer, MPI_Datatype type, int levels) {
  if (levels > 0)
    share_deep(buffer, type, levels - 1); /* deeper */
  else
    share(buffer, type); /* deepest */
  calls++;
}

APART void either(int first, double* x) {
  if (first)
    sum(x); /* either */
  else
    MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
}
