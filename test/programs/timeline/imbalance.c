// Ranks that sleep in place of working, so that a loaded machine changes little: imbalance MODE.
// Each rank prints the seconds that it has measured itself outside MPI.
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int rank, size;
static double outside;

static void work(int milliseconds) {
  const double begin = MPI_Wtime();
  usleep(1000 * milliseconds);
  outside += MPI_Wtime() - begin;
}

static void sum(void) {
  int one = 1, total;
  MPI_Allreduce(&one, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);  // SUM
}

static void shift(void) {
  int out = 1, in;
  const int next = (rank + 1) % size, previous = (rank + size - 1) % size;
  MPI_Sendrecv(&out, 1, MPI_INT, next, 0, &in, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int count, char** arguments) {
  const char* mode = arguments[1];
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (strcmp(mode, "steps") == 0 || strcmp(mode, "even") == 0) {
    for (int step = 0; step < 4; step++) {
      work(rank == 1 && strcmp(mode, "steps") == 0 ? 350 : 100);
      sum();
    }
  } else if (strcmp(mode, "turns") == 0) {  // Each rank is late once, so none is slower than another.
    for (int late = 0; late < size; late++) {
      work(rank == late ? 400 : 0);
      sum();
    }
  } else if (strcmp(mode, "apart") == 0) {  // The ranks meet only in MPI_Finalize.
    work(rank == 1 ? 1200 : 200);
  } else if (strcmp(mode, "busy-sums") == 0 || strcmp(mode, "busy-shifts") == 0) {
    // One long delay, at a call that sampling passes over.
    for (int step = 0; step < 12000; step++) {
      if (rank == 1 && step == 11000) work(2000);
      if (strcmp(mode, "busy-sums") == 0)
        sum();
      else
        shift();
    }
  }
  printf("%s %d %f\n", mode, rank, outside);
  MPI_Finalize();
  return 0;
}
