// Arrays and pointers for Compare Across Ranks and Inspect as Buffer. The capitals mark lines.
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  int id;
  double mass;
  signed char charge;
  unsigned flags : 3;
} particle;

static double field[1000000];

static int descend(int depth, int rank) {
  if (depth < rank) return descend(depth + 1, rank);
  return depth;  // DEEPEST
}

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int count = 3 + rank;
  particle* particles = calloc(count, sizeof *particles);
  for (int i = 0; i < count; i++) particles[i] = (particle){100 * rank + i, i + 0.5, -1, 5};
  short grid[2][3] = {{1, 2, 3}, {4, 5, rank}};
  double* unset = NULL;
  double dt = rank == 2 ? NAN : 0.25;
  field[999999] = rank + 0.5;
  int total = count;            // READY
  particles[1].mass *= 2;       // DOUBLE
  MPI_Barrier(MPI_COMM_WORLD);  // BARRIER
  total += descend(0, rank);    // AFTER

  printf("rank %d: charge %d, flags %d\n", rank, particles[1].charge, particles[1].flags);  // PRINT
  return MPI_Finalize();
}
