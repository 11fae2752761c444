// One function with hundreds of calls, each in a block with its own variables, as test macros expand.
#include <mpi.h>
#include <stdlib.h>

#define SUM(type, datatype)                                               \
  {                                                                       \
    type mine[3] = {1, 2, 3}, total[3];                                   \
    MPI_Allreduce(mine, total, 3, datatype, MPI_SUM, MPI_COMM_WORLD);     \
  }
#define HEAP_SUM(type, datatype)                                          \
  {                                                                       \
    type *in = calloc(3, sizeof *in), *out = calloc(3, sizeof *out);      \
    MPI_Allreduce(in, out, 3, datatype, MPI_SUM, MPI_COMM_WORLD);         \
    free(in), free(out);                                                  \
  }
#define SUMS SUM(int, MPI_INT) SUM(double, MPI_DOUBLE) HEAP_SUM(float, MPI_FLOAT) HEAP_SUM(long, MPI_LONG)
#define FIVE_TIMES(blocks) blocks blocks blocks blocks blocks

struct particle {
  double x;
  int id;
};

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  FIVE_TIMES(FIVE_TIMES(SUMS))
  {
    struct particle cloud[2] = {{1, 2}, {3, 4}};
    short few[4] = {0};
    MPI_Bcast(cloud, sizeof cloud, MPI_BYTE, 0, MPI_COMM_WORLD);
    MPI_Bcast(few, 2, MPI_FLOAT, 0, MPI_COMM_WORLD);  // HERE
  }
  FIVE_TIMES(FIVE_TIMES(SUMS))
  return MPI_Finalize();
}
