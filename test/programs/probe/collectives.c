// Three ranks. Rank r offers 10r, 10r + 1, and so on.
#include <mpi.h>
#include <string.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif
#if MPI_VERSION < 4 && OMPI_MAJOR_VERSION < 5
#define MPI_Allreduce_init MPIX_Allreduce_init
#endif

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const MPI_Comm world = MPI_COMM_WORLD;
  int rank, mine[8], got[8];
  MPI_Comm_rank(world, &rank);
  for (int index = 0; index < 8; index++) mine[index] = 10 * rank + index;
  const int counts[] = {1, 0, 2}, starts[] = {5, 4, 0}, ones[] = {1, 1, 1}, backwards[] = {2, 1, 0};

  MPI_Barrier(world);
  memcpy(got, mine, sizeof got);
  MPI_Bcast(got, 2, MPI_INT, 1, world);
  // What only the root uses is left invalid elsewhere.
  MPI_Gather(mine, 1, MPI_INT, rank == 2 ? got : NULL, 1, rank == 2 ? MPI_INT : MPI_DATATYPE_NULL, 2, world);
  MPI_Gatherv(mine, counts[rank], MPI_INT, got, rank ? NULL : counts, rank ? NULL : starts, MPI_INT, 0,
              world);
  MPI_Scatter(mine, 2, MPI_INT, rank == 0 ? MPI_IN_PLACE : got, 2, MPI_INT, 0, world);
  MPI_Scatterv(mine, counts, starts, MPI_INT, got, counts[rank], MPI_INT, 1, world);
  memcpy(got, mine, sizeof got);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, got, 1, MPI_INT, world);
  MPI_Allgatherv(mine, counts[rank], MPI_INT, got, counts, starts, MPI_INT, world);
  MPI_Alltoall(mine, 1, MPI_INT, got, 1, MPI_INT, world);
  MPI_Alltoallv(mine, ones, backwards, MPI_INT, got, ones, backwards, MPI_INT, world);
  const MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT};
  const int byte_starts[] = {8, 4, 0};
  MPI_Alltoallw(mine, ones, byte_starts, types, got, ones, byte_starts, types, world);
  memcpy(got, mine, sizeof got);
  MPI_Reduce(rank == 1 ? MPI_IN_PLACE : mine, got, 2, MPI_INT, MPI_SUM, 1, world);
  MPI_Reduce_scatter(mine, got, counts, MPI_INT, MPI_SUM, world);
  MPI_Reduce_scatter_block(mine, got, 1, MPI_INT, MPI_MAX, world);
  MPI_Scan(mine + 1, got, 1, MPI_INT, MPI_SUM, world);
  MPI_Exscan(mine + 1, got, 1, MPI_INT, MPI_SUM, world);

  MPI_Request request;
  MPI_Iallreduce(mine, got, 1, MPI_INT, MPI_SUM, world, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  int value;
  MPI_Allreduce_init(&value, got, 1, MPI_INT, MPI_SUM, world, MPI_INFO_NULL, &request);
  for (value = 1; value <= 2; value++) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);

  MPI_Comm ring;
  MPI_Cart_create(world, 1, (int[]){3}, (int[]){1}, 0, &ring);
  MPI_Neighbor_allgather(mine, 1, MPI_INT, got, 1, MPI_INT, ring);
  MPI_Comm_free(&ring);

  MPI_Comm half, reversed, bridge, copy;
  MPI_Comm_split(world, rank == 0, 0, &half);
  MPI_Comm_split(world, 0, -rank, &reversed);
  MPI_Comm_set_name(reversed, "tail \"first\" <é>");
  if (rank != 1) MPI_Sendrecv_replace(mine + 7, 1, MPI_INT, rank, 0, rank, 0, reversed, MPI_STATUS_IGNORE);
  MPI_Intercomm_create(half, 0, world, rank == 0, 9, &bridge);
  MPI_Allreduce(mine + 1, got, 1, MPI_INT, MPI_SUM, bridge);
  MPI_Comm_idup(world, &copy, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_free(&copy);
  MPI_Comm_dup(world, &copy);

  MPI_Win window;
  MPI_Win_create(got, sizeof got, sizeof(int), MPI_INFO_NULL, world, &window);
  MPI_Win_fence(0, window);
  MPI_Put(mine, 3, MPI_INT, (rank + 1) % 3, 0, 3, MPI_INT, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);

  MPI_File file;
  MPI_File_open(world, argv[1], MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, rank * sizeof mine, mine, 8, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  return MPI_Finalize();
}
