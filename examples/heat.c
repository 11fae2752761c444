// Steady heat flow in a plate with one hot edge, by Jacobi sweeps on a Cartesian grid of ranks.
//
//   mpirun -n 4 ./heat [SWEEPS [PAUSE_MS]]

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { TILE = 16, PADDED = TILE + 2, GATHER_EVERY = 50 };
static const double kHotEdge = 100, kTolerance = 1e-3;

// This rank's tile, inside a halo one cell wide.
static double u[PADDED][PADDED];

static void exchange_halos(MPI_Comm grid, MPI_Datatype column) {
  int north, south, west, east;
  MPI_Cart_shift(grid, 0, 1, &north, &south);
  MPI_Cart_shift(grid, 1, 1, &west, &east);
  MPI_Request requests[8];
  MPI_Status statuses[8];
  MPI_Irecv(&u[0][1], TILE, MPI_DOUBLE, north, 0, grid, &requests[0]);
  MPI_Irecv(&u[TILE + 1][1], TILE, MPI_DOUBLE, south, 1, grid, &requests[1]);
  MPI_Irecv(&u[1][0], 1, column, west, 2, grid, &requests[2]);
  MPI_Irecv(&u[1][TILE + 1], 1, column, east, 3, grid, &requests[3]);
  MPI_Isend(&u[TILE][1], TILE, MPI_DOUBLE, south, 0, grid, &requests[4]);
  MPI_Isend(&u[1][1], TILE, MPI_DOUBLE, north, 1, grid, &requests[5]);
  MPI_Isend(&u[1][TILE], 1, column, east, 2, grid, &requests[6]);
  MPI_Isend(&u[1][1], 1, column, west, 3, grid, &requests[7]);
  MPI_Waitall(8, requests, statuses);
}

// Returns the largest change of any cell.
static double sweep(void) {
  double before[PADDED][PADDED], change = 0;
  memcpy(before, u, sizeof u);
  for (int i = 1; i <= TILE; i++) {
    for (int j = 1; j <= TILE; j++) {
      u[i][j] = (before[i - 1][j] + before[i + 1][j] + before[i][j - 1] + before[i][j + 1]) / 4;
      change = fmax(change, fabs(u[i][j] - before[i][j]));
    }
  }
  return change;
}

static void print_plate(MPI_Comm grid, MPI_Datatype interior, int sweeps, double residual) {
  int rank, ranks;
  MPI_Comm_rank(grid, &rank);
  MPI_Comm_size(grid, &ranks);
  const int cells = ranks * TILE * TILE;
  double* tiles = rank == 0 ? malloc(cells * sizeof *tiles) : NULL;
  MPI_Gather(u, 1, interior, tiles, TILE * TILE, MPI_DOUBLE, 0, grid);
  if (rank != 0) return;
  double sum = 0;
  for (int i = 0; i < cells; i++) sum += tiles[i];
  printf("sweep %5d  residual %.6f  mean temperature %.3f\n", sweeps, residual, sum / cells);
  fflush(stdout);
  free(tiles);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int most_sweeps = argc > 1 ? atoi(argv[1]) : 5000;
  const int pause_ms = argc > 2 ? atoi(argv[2]) : 40;
  const struct timespec pause = {pause_ms / 1000, pause_ms % 1000 * 1000000L};

  int ranks, shape[2] = {0, 0}, periodic[2] = {0, 0}, place[2];
  MPI_Comm grid;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, 2, shape);
  MPI_Cart_create(MPI_COMM_WORLD, 2, shape, periodic, 0, &grid);
  MPI_Comm_set_name(grid, "plate");
  MPI_Cart_get(grid, 2, shape, periodic, place);

  const int whole[] = {PADDED, PADDED}, part[] = {TILE, TILE}, start[] = {1, 1};
  MPI_Datatype column, interior;
  MPI_Type_vector(TILE, 1, PADDED, MPI_DOUBLE, &column);
  MPI_Type_create_subarray(2, whole, part, start, MPI_ORDER_C, MPI_DOUBLE, &interior);
  MPI_Type_commit(&column);
  MPI_Type_commit(&interior);

  for (int j = 0; j < PADDED; j++) u[0][j] = place[0] == 0 ? kHotEdge : 0;

  for (int sweeps = 1; sweeps <= most_sweeps; sweeps++) {
    exchange_halos(grid, column);
    double change = sweep(), residual;
    MPI_Allreduce(&change, &residual, 1, MPI_DOUBLE, MPI_MAX, grid);
    const int last = residual < kTolerance || sweeps == most_sweeps;
    if (last || sweeps % GATHER_EVERY == 0) print_plate(grid, interior, sweeps, residual);
    if (last) break;
    nanosleep(&pause, NULL);  // Slow enough to watch.
  }

  MPI_Type_free(&interior);
  MPI_Type_free(&column);
  MPI_Comm_free(&grid);
  MPI_Finalize();
  return 0;
}
