// Collectives in which a rank's buffers depend on its role, for three ranks. Then enums.
#include <mpi.h>
#include <stddef.h>

enum phase { SOLID, LIQUID, GAS, UNKNOWN = -1 };
typedef enum { FIXED = 1, GHOST = 2, DIRTY = 8 } marks;
struct cell {
  double heat;
  enum phase phase;
  marks marks;
};

static void Rooted(int rank) {
  for (int root = 0; root < 3; root++) {
    int step = rank == root ? 100 + root : -1, sum = -1;
    MPI_Bcast(&step, 1, MPI_INT, root, MPI_COMM_WORLD);                  // ROTATING
    MPI_Reduce(&step, &sum, 1, MPI_INT, MPI_SUM, root, MPI_COMM_WORLD);  // ROTATING_SUM
  }
  int input = 7, copy = -1;
  if (rank == 0) {
    MPI_Bcast(&input, 1, MPI_INT, 0, MPI_COMM_WORLD);  // ROOTS_LINE
  } else {
    MPI_Bcast(&copy, 1, MPI_INT, 0, MPI_COMM_WORLD);  // OTHERS_LINE
  }
}

static void InPlace(int rank) {
  const int counts[] = {1, 1, 1}, starts[] = {2, 1, 0};
  int own = 10 + rank, all[] = {-1, own, -1};
  void* piece = rank == 1 ? MPI_IN_PLACE : &own;
  MPI_Gather(piece, 1, MPI_INT, all, 1, MPI_INT, 1, MPI_COMM_WORLD);
  MPI_Scatterv(all, counts, starts, MPI_INT, piece, 1, MPI_INT, 1, MPI_COMM_WORLD);  // SCATTER
  all[rank] = 20 + rank;
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, 1, MPI_INT, MPI_COMM_WORLD);
  MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, 1, MPI_INT, MPI_COMM_WORLD);
  MPI_Reduce_scatter_block(MPI_IN_PLACE, all, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  own = rank + 1;
  MPI_Exscan(MPI_IN_PLACE, &own, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  own = rank + 1;
  MPI_Request request;
  MPI_Ireduce(piece, rank == 1 ? &own : NULL, 1, MPI_INT, MPI_SUM, 1, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void Enums(void) {
  struct cell cells[] = {
      {1.5, GAS, FIXED | DIRTY}, {2.5, UNKNOWN, 0}, {3.5, 7, GHOST | 64}, {4.5, GAS, GHOST}};
  const int lengths[] = {1, 2};
  const MPI_Aint offsets[] = {0, 8};
  const MPI_Datatype types[] = {MPI_DOUBLE, MPI_INT};
  MPI_Datatype cell_type;
  MPI_Type_create_struct(2, lengths, offsets, types, &cell_type);
  MPI_Type_commit(&cell_type);
  MPI_Bcast(cells, 4, cell_type, 0, MPI_COMM_WORLD);  // CELLS
  MPI_Type_free(&cell_type);
  MPI_Bcast(cells, sizeof cells, MPI_BYTE, 0, MPI_COMM_WORLD);  // CELL_BYTES
  enum phase phases[] = {LIQUID, SOLID};
  MPI_Bcast(phases, 2, MPI_INT, 0, MPI_COMM_WORLD);  // PHASES
  struct {
    enum phase phase;
    int steps;
    double limit;
  } options = {GAS, 1, 0.5};
  MPI_Bcast(&options.phase, 1, MPI_INT, 0, MPI_COMM_WORLD);  // ONE_FIELD
  MPI_Bcast(&options, 2, MPI_INT, 0, MPI_COMM_WORLD);        // TWO_FIELDS
}

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  Rooted(rank);
  InPlace(rank);
  Enums();
  MPI_Finalize();
  return 0;
}
