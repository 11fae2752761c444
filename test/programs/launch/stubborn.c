// Never ends and ignores polite signals. Rank 0 waits in MPI for rank 1, which sleeps.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char** argv) {
  int rank, value;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  signal(SIGTERM, SIG_IGN);
  signal(SIGHUP, SIG_IGN);
  signal(SIGPIPE, SIG_IGN);
  MPI_Barrier(MPI_COMM_WORLD);
  printf("ready %d\n", (int)getpid());
  fflush(stdout);
  if (rank == 0) MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // HERE
  sleep(100);
  MPI_Abort(MPI_COMM_WORLD, 1);
}
