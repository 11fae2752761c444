// A job that keeps many call sites above their allowance.
//
//   mpirun -n 2 ./busy SECONDS PAUSE_MICROSECONDS
//
// Each step broadcasts the time of day in milliseconds, modulo 10^9. Rank 0 prints a line after the last
// step.

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { HALO = 512 };

static double edge[HALO], halo[HALO], part[3], whole[3];

static int milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return (int)((now.tv_sec * 1000 + now.tv_nsec / 1000000) % 1000000000);
}

static void step(int left, int right) {
  MPI_Request requests[4];
  MPI_Irecv(halo, HALO / 2, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(halo + HALO / 2, HALO / 2, MPI_DOUBLE, right, 1, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(edge, HALO / 2, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(edge, HALO / 2, MPI_DOUBLE, left, 1, MPI_COMM_WORLD, &requests[3]);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
  MPI_Sendrecv(edge, HALO, MPI_DOUBLE, right, 2, halo, HALO, MPI_DOUBLE, left, 2, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MPI_Allreduce(part, whole, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allreduce(part, whole, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, size;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const double end = MPI_Wtime() + atof(argv[1]);
  const int pause = atoi(argv[2]);
  for (int count = 1;; count++) {
    int time = MPI_Wtime() < end ? milliseconds() : -1;
    MPI_Bcast(&time, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (time < 0) break;
    edge[count % HALO] = part[count % 3] = (rank + 1.0) / count;
    step((rank + size - 1) % size, (rank + 1) % size);
    if (pause > 0) usleep(pause);
  }
  if (rank == 0) puts("done");
  fflush(stdout);
  return MPI_Finalize();
}
