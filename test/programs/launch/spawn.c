// Starts two copies of itself, and sends them a number.
#include <mpi.h>

int main(int argc, char** argv) {
  MPI_Comm parent, other;
  int number = 7;
  MPI_Init(&argc, &argv);
  MPI_Comm_get_parent(&parent);
  if (parent == MPI_COMM_NULL) {
    MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
    MPI_Bcast(&number, 1, MPI_INT, MPI_ROOT, other);
    MPI_Comm_disconnect(&other);
  } else {
    MPI_Bcast(&number, 1, MPI_INT, 0, parent);
    MPI_Comm_disconnect(&parent);
  }
  return MPI_Finalize();
}
