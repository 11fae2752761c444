// Nonblocking and persistent reductions whose buffers are written too early. With an argument, they are not.
#include <mpi.h>
#include <stddef.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#define MPI_Allreduce_init MPIX_Allreduce_init
#endif

#define WORLD MPI_COMM_WORLD

static int rank, touches;

// Lets the library finish, without the program learning of it.
static void let_it_run(void) {
  for (int round = 0; round < 20; round++) MPI_Barrier(WORLD);
}

static void touch_and_wait(int* buffer, MPI_Request* request) {
  let_it_run();
  if (touches && rank == 0) *buffer = 1000;
  MPI_Wait(request, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  MPI_Request request;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  touches = argc == 1;
  int in = 1, out = 0;

  // Rank 0 can add only when rank 1 has come, and by then its input has changed.
  if (rank == 1) MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Ireduce(&in, &out, 1, MPI_INT, MPI_SUM, 0, WORLD, &request);  // [send]
  if (touches && rank == 0) in = 50;
  if (rank == 0) MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);

  in = 1;
  MPI_Ireduce(&in, &out, 1, MPI_INT, MPI_SUM, 0, WORLD, &request);  // [receive]
  touch_and_wait(&out, &request);

  MPI_Iscan(MPI_IN_PLACE, &in, 1, MPI_INT, MPI_MAX, WORLD, &request);  // [in place]
  touch_and_wait(&in, &request);

  in = 1;
  MPI_Allreduce_init(&in, &out, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);  // [persistent]
  MPI_Start(&request);
  touch_and_wait(&out, &request);
  MPI_Request_free(&request);

  // The program is right, and version 4 of both libraries is wrong.
  unsigned long large = rank == 0 ? -1UL : 1, largest;
  MPI_Iallreduce(&large, &largest, 1, MPI_UNSIGNED_LONG, MPI_MAX, WORLD, &request);  // [library]
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return MPI_Finalize();
}
