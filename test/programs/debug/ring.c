// The program that the debug adapter's tests stop in. The capitals mark their lines.
#include <mpi.h>
#include <stdio.h>

int scale(int value);  // In scale.c, a shared library.

struct cell {
  int id;
  double weight[3];
  char label[8];
  struct cell* next;
};

static double field[2000000];

static int twice(int value) {
  int doubled = 2 * value;  // TWICE
  return doubled;
}

int meet(void) { return MPI_Barrier(MPI_COMM_WORLD); }

int main(int argc, char** argv) {
  int rank = -1, size = 0;  // FIRST
  MPI_Init(&argc, &argv);   // INIT
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  struct cell last = {99, {0, 0, 0}, "last", NULL};
  struct cell cell = {rank, {0.5, 1.5, rank}, "é\"x", &last};
  field[1500000] = rank + 0.25;
  int total = 0;                // READY
  total += twice(rank);         // CALL
  MPI_Barrier(MPI_COMM_WORLD);  // BARRIER
  total += scale(rank);         // AFTER
  for (int i = 0; i < 10; i++) {
    total += twice(i);  // LOOP
  }
  printf("rank %d has %d, cell %d\n", rank, total, cell.id);  // PRINT
  MPI_Finalize();
  return 0;
}
