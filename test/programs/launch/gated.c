// The ranks say that they are ready, and finish once the file named by the argument exists.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Barrier(MPI_COMM_WORLD);
  printf("ready %d under %d\n", (int)getpid(), (int)getppid());
  fflush(stdout);
  for (int naps = 0; naps < 6000 && access(argv[1], F_OK) != 0; ++naps) usleep(50000);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
