// Passes structs around a ring, as a datatype and as bytes, and gathers tiles of a field. Rank 2's masses
// are far off, and it has a NaN. Arguments: particles a rank, steps, and milliseconds a step.
#include <math.h>
#include <mpi.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct particle {
  double x;
  int id;
  char name[6];
  float mass;
};

enum { kTileRows = 6, kTileColumns = 8, kMostRanks = 8 };

static MPI_Datatype ParticleType(void) {
  const int lengths[] = {1, 1, 6, 1};
  const MPI_Aint offsets[] = {offsetof(struct particle, x), offsetof(struct particle, id),
                              offsetof(struct particle, name), offsetof(struct particle, mass)};
  const MPI_Datatype types[] = {MPI_DOUBLE, MPI_INT, MPI_CHAR, MPI_FLOAT};
  MPI_Datatype type;
  MPI_Type_create_struct(4, lengths, offsets, types, &type);
  MPI_Type_commit(&type);
  return type;
}

static void GatherField(int rank, int size) {
  int sides[2] = {0, 0}, periods[2] = {0, 0}, place[2];
  MPI_Comm grid;
  MPI_Dims_create(size, 2, sides);
  MPI_Cart_create(MPI_COMM_WORLD, 2, sides, periods, 0, &grid);
  MPI_Cart_coords(grid, rank, 2, place);
  double tile[kTileRows][kTileColumns], field[kMostRanks][kTileRows][kTileColumns];
  for (int row = 0; row < kTileRows; ++row) {
    for (int column = 0; column < kTileColumns; ++column) {
      tile[row][column] = 10 * (place[0] * kTileRows + row) + place[1] * kTileColumns + column;
    }
  }
  const int cells = kTileRows * kTileColumns;
  MPI_Gather(tile, cells, MPI_DOUBLE, field, cells, MPI_DOUBLE, 0, grid);  // TILES
  MPI_Comm_free(&grid);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int count = atoi(argv[1]), steps = atoi(argv[2]), pause = atoi(argv[3]);
  int rank, size;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int next = (rank + 1) % size, previous = (rank + size - 1) % size;
  MPI_Datatype type = ParticleType();
  struct particle* cloud = calloc(count, sizeof *cloud);
  struct particle* arrivals = calloc(count, sizeof *arrivals);
  for (int i = 0; i < count; ++i) {
    cloud[i].id = rank * count + i;
    cloud[i].mass = (i % 100 == 7 ? -1 : 1 + i % 4) * (rank == 2 ? 50 : 0.5f);
    snprintf(cloud[i].name, sizeof cloud[i].name, i == 1 ? "=1+1" : "p%d", i % 1000);
  }
  MPI_Request request;
  for (int step = 0; step < steps; ++step) {
    for (int i = 0; i < count; ++i) cloud[i].x = rank == 2 && i == 5 ? NAN : step + 0.25 * (i % 400);
    MPI_Irecv(arrivals, count, type, previous, 0, MPI_COMM_WORLD, &request);  // ARRIVE
    MPI_Send(cloud, count, type, next, 0, MPI_COMM_WORLD);                    // LEAVE
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    usleep(1000 * pause);
  }
  MPI_Bcast(cloud, 2 * sizeof *cloud, MPI_BYTE, 0, MPI_COMM_WORLD);  // BYTES

  // The message ends after the id of a second particle.
  char part[64];
  int length = 0;
  MPI_Pack(cloud, 2, type, part, sizeof part, &length, MPI_COMM_SELF);
  MPI_Irecv(arrivals, 2, type, 0, 0, MPI_COMM_SELF, &request);   // RAGGED
  MPI_Send(part, length - 10, MPI_PACKED, 0, 0, MPI_COMM_SELF);  // PACKED
  MPI_Wait(&request, MPI_STATUS_IGNORE);

  int counts[kMostRanks], places[kMostRanks];
  for (int peer = 0; peer < size; ++peer) counts[peer] = peer + 1, places[peer] = peer * size;
  struct particle some[kMostRanks * kMostRanks];
  MPI_Gatherv(cloud, rank + 1, type, some, counts, places, type, 0, MPI_COMM_WORLD);  // BLOCKS

  unsigned char* flags = calloc(count, 100);
  flags[50 * count] = 9;
  MPI_Bcast(flags, 100 * count, MPI_UINT8_T, 0, MPI_COMM_WORLD);  // MANY

  GatherField(rank, size);
  MPI_Type_free(&type);
  MPI_Finalize();
}
