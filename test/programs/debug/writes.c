// Memory that changes in every way that a data breakpoint must notice. The capitals mark lines.
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

#define BUMP(x) ((x)++)
enum { kLong = 1 << 18 };

static double halo[kLong];
volatile int steps, sent, device = 7;
volatile long spare[5];
struct {
  unsigned ready : 1;
} flags;

__attribute__((noinline)) static int scratch(int seed) {
  volatile int local = seed;
  local += 1;    // LOCAL
  return local;  // RETURN
}

__attribute__((noinline)) static int clobber(void) {
  volatile int other[16];
  for (int i = 0; i < 16; i++) other[i] = 100 + i;
  return other[3];
}

int main(int argc, char** argv) {
  int rank, token = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  steps = 10 * rank;                       // READY
  for (int i = 0; i < 5; i++) steps += 1;  // COUNT
  sent = scratch(rank);
  sent += clobber();
  MPI_Barrier(MPI_COMM_WORLD);  // SETTLED

  // MPI moves a message as long as this through the kernel.
  if (rank == 0) halo[kLong / 2] = 2.5;
  if (rank == 0) MPI_Send(halo, kLong, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
  if (rank == 1) MPI_Recv(halo, kLong, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // LONG
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) read(open("/dev/zero", O_RDONLY), (void*)&device, sizeof device);
  while (rank == 1 && spare[0] == 0) usleep(1000);  // IDLE

  if (rank == 0) MPI_Recv(&token, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // RECEIVE
  if (rank == 1) MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
  printf("rank %d has %d\n", rank, token);  // PRINT
  return MPI_Finalize();
}
