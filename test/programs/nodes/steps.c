// steps FILE [ELEMENTS]: every step sums its number over the ranks, until FILE holds a letter. After h the
// first and last rank wait for each other, after c the last one crashes, and after any other all end.
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int read_order(const char* path) {
  FILE* file = fopen(path, "r");
  if (file == NULL) return EOF;
  const int order = fgetc(file);
  fclose(file);
  return order;
}

static void wait_for(int peer) {
  int value;
  MPI_Recv(&value, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // WAIT
}

#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40100000
// Over TCP, MPICH 4.0's MPI_Finalize at times waits for ever for a peer to confirm a disconnect, with or
// without RankScope. Nothing is in flight once the ranks have met, so there is nothing to confirm.
void* ucp_disconnect_nb(void* endpoint) { return NULL; }
#endif

static void meet_outside_mpi(const char* path, int ranks) {
  const int file = open(path, O_WRONLY | O_APPEND);
  write(file, "", 1);
  while (lseek(file, 0, SEEK_END) <= ranks) usleep(2000);
}

int main(int argc, char** argv) {
  int rank, size, step = 0, order = EOF;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int elements = argc > 2 ? atoi(argv[2]) : 1;
  int *mine = calloc(elements, sizeof(int)), *sum = calloc(elements, sizeof(int));
  while (order == EOF) {
    usleep(100000);
    mine[elements - 1] = ++step;
    MPI_Allreduce(mine, sum, elements, MPI_INT, MPI_SUM, MPI_COMM_WORLD);  // SUM
    if (rank == 0) order = read_order(argv[1]);
    MPI_Bcast(&order, 1, MPI_INT, 0, MPI_COMM_WORLD);
  }
  if (order == 'h' && (rank == 0 || rank == size - 1)) wait_for(size - 1 - rank);
  if (order == 'c' && rank == size - 1) *(volatile int*)NULL = 1;  // CRASH
  if (rank == 0) printf("%d steps\n", step);
  if (rank == size - 1 && getenv("GREETING") != NULL) printf("%s from rank %d\n", getenv("GREETING"), rank);
  meet_outside_mpi(argv[1], size);
  return MPI_Finalize();
}
