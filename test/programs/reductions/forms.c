// Every form of reduction, all correct. Rank r gives r + 1, 10 (r + 1), 100 (r + 1) and so on. Needs 3 ranks.
#include <math.h>
#include <mpi.h>
#include <stddef.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#if MPI_VERSION < 4
#define MPI_Allreduce_init MPIX_Allreduce_init
#endif
#endif

struct affine {
  double scale;
  int shift;
};

static int offset;  // Set at run time, so that a replay must have the program's state.

static void compose(void* in, void* inout, int* count, MPI_Datatype* type) { /* COMPOSE */
  const struct affine* first = in;
  struct affine* second = inout;
  for (int i = 0; i < *count; i++) {
    second[i].shift += (int)second[i].scale * first[i].shift + offset * (first[i].scale == 0);
    second[i].scale *= first[i].scale;
  }
}

static MPI_Datatype affine_type(void) {
  const int lengths[] = {1, 1};
  const MPI_Aint starts[] = {offsetof(struct affine, scale), offsetof(struct affine, shift)};
  const MPI_Datatype types[] = {MPI_DOUBLE, MPI_INT};
  MPI_Datatype type;
  MPI_Type_create_struct(2, lengths, starts, types, &type);
  MPI_Type_commit(&type);
  return type;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const MPI_Comm world = MPI_COMM_WORLD;
  int rank, got[3];
  MPI_Comm_rank(world, &rank);
  int mine[3] = {rank + 1, 10 * (rank + 1), 100 * (rank + 1)};
  MPI_Request request;

  MPI_Reduce(mine, got, 2, MPI_INT, MPI_SUM, 1, world); /* REDUCE */
  MPI_Scan(mine, got, 1, MPI_INT, MPI_SUM, world);      /* INCLUSIVE */
  MPI_Exscan(mine, got, 1, MPI_INT, MPI_PROD, world);   /* EXCLUSIVE */
  const int shares[] = {2, 0, 1};
  MPI_Reduce_scatter(mine, got, shares, MPI_INT, MPI_SUM, world);  /* UNEVEN */
  MPI_Reduce_scatter_block(mine, got, 1, MPI_INT, MPI_MAX, world); /* BLOCK */
  MPI_Iallreduce(mine, got, 1, MPI_INT, MPI_MIN, world, &request); /* NONBLOCKING */
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  got[0] = mine[0];
  MPI_Allreduce(MPI_IN_PLACE, got, 1, MPI_INT, MPI_SUM, world); /* IN PLACE */
  MPI_Allreduce(mine, got, 0, MPI_INT, MPI_SUM, world);         /* EMPTY */
  if (rank == 0) {
    MPI_Allreduce(mine, got, 1, MPI_INT, MPI_LAND, world); /* TWO SITES */
  } else {
    MPI_Allreduce(&mine[1], got, 1, MPI_INT, MPI_LAND, world);
  }

  int step;
  MPI_Allreduce_init(&step, got, 1, MPI_INT, MPI_SUM, world, MPI_INFO_NULL, &request); /* PERSISTENT */
  for (step = 1; step <= 3; step++) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);

  // Ranks 2 and 0, in that order, and rank 1 alone.
  MPI_Comm side, bridge;
  MPI_Comm_split(world, rank % 2, -rank, &side);
  MPI_Scan(mine, got, 1, MPI_INT, MPI_SUM, side); /* SUBGROUP */
  MPI_Intercomm_create(side, 0, world, rank % 2 ? 2 : 1, 7, &bridge);
  MPI_Allreduce(mine, got, 1, MPI_INT, MPI_SUM, bridge); /* INTER ALL */
  const int root = rank == 1 ? 0 : rank == 2 ? MPI_ROOT : MPI_PROC_NULL;
  MPI_Reduce(mine, got, 1, MPI_INT, MPI_SUM, root, bridge);                        /* INTER ROOT */
  MPI_Reduce_scatter_block(mine, got, rank % 2 ? 2 : 1, MPI_INT, MPI_SUM, bridge); /* INTER BLOCK */
  MPI_Comm_free(&bridge);
  MPI_Comm_free(&side);

  double neutral = rank == 0 ? INFINITY : 0.1 * rank, real;
  MPI_Allreduce(&neutral, &real, 1, MPI_DOUBLE, MPI_MIN, world);
  MPI_Allreduce(&neutral, &real, 1, MPI_DOUBLE, MPI_SUM, world);
  double cancelling = rank == 0 ? 1e16 : rank == 1 ? 1.0 : -1e16;
  MPI_Allreduce(&cancelling, &real, 1, MPI_DOUBLE, MPI_SUM, world); /* CANCELLING */

  MPI_Op op;
  MPI_Op_create(compose, 0, &op);
  MPI_Datatype type = affine_type();
  offset = 1000;
  struct affine own[2] = {{rank + 2, rank + 1}, {rank, 1}}, composed[2];
  MPI_Allreduce(own, composed, 1, type, op, world); /* USER ALL */
  MPI_Scan(own, composed, 1, type, op, world);      /* USER SCAN */
  MPI_Comm pair;
  MPI_Comm_split(world, rank / 2, rank, &pair);
  MPI_Reduce(own, composed, 2, type, op, 0, pair); /* USER STATE */
  MPI_Comm_free(&pair);
  MPI_Op_free(&op);
  MPI_Type_free(&type);
  return MPI_Finalize();
}
