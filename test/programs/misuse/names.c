// Every name is one that would drive a terminal or a spreadsheet if it were passed on raw.
#include <mpi.h>

int main(int argc, char** argv) {
  int rank, values[2] = {1, 2}, sum;
  MPI_Comm copy;
  MPI_Datatype pair;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_Comm_set_name(copy, "halo{0}\nFORGED\033[2J\302\233");
  MPI_Type_contiguous(2, MPI_INT, &pair);
  MPI_Type_set_name(pair, "=pair\nFORGED\033]0;title\007");
  MPI_Type_commit(&pair);
#line 1 "odd\nFORGED\033[31m{1}.c"
  MPI_Bcast(values, 1, pair, 0, copy);
  MPI_Allreduce(values, &sum, 1, MPI_INT, rank == 0 ? MPI_SUM : MPI_MAX, copy);
  return MPI_Finalize();
}
