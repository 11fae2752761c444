// A correct program for three ranks, with each way to communicate that the addon's screens follow.
#include <mpi.h>

enum { LONG = 300 };

static void messages(MPI_Comm comm, int rank, int tag) {
  const int next = (rank + 1) % 3, previous = (rank + 2) % 3;
  int out[4] = {rank}, in[8];
  double real = rank, other;
  MPI_Request requests[2];

  MPI_Irecv(in, 8, MPI_INT, previous, tag, comm, &requests[0]);
  MPI_Send(out, 4, MPI_INT, next, tag, comm);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);

  MPI_Sendrecv(&real, 1, MPI_DOUBLE, previous, tag, &other, 1, MPI_DOUBLE, next, tag, comm, MPI_STATUS_IGNORE);

  if (rank == 0) MPI_Send(out, 2, MPI_INT, next, tag, comm);
  MPI_Recv(in, 2, MPI_INT, previous, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
  if (rank != 0) MPI_Ssend(out, 2, MPI_INT, next, tag, comm);

  MPI_Isend(out, 1, MPI_INT, next, 7, comm, &requests[0]);
  MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, 7, comm, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);

  MPI_Bsend(out, 3, MPI_INT, next, tag, comm);
  MPI_Recv(in, 3, MPI_INT, previous, tag, comm, MPI_STATUS_IGNORE);

  MPI_Irecv(in, 1, MPI_INT, previous, 99, comm, &requests[0]);
  MPI_Cancel(&requests[0]);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

static void collectives(MPI_Comm comm, int rank) {
  const int counts[3] = {1, 2, 3}, offsets[3] = {0, 1, 3};
  int out[3] = {rank + 1, 2, 3}, in[6];
  float floats[2] = {0.1f * rank, 3}, products[2];
  double reals[LONG], sums[LONG];
  struct {
    double value;
    int index;
  } pair = {rank % 2, rank}, best;
  MPI_Request request;
  for (int index = 0; index < LONG; index++) reals[index] = (index + rank) / 7.0;

  if (rank == 0) {
    MPI_Bcast(out, 1, MPI_INT, 0, comm);
  } else {
    MPI_Bcast(in, 1, MPI_INT, 0, comm);
  }
  MPI_Gatherv(out, counts[rank], MPI_INT, in, counts, offsets, MPI_INT, 1, comm);
  MPI_Allreduce(reals, sums, LONG, MPI_DOUBLE, MPI_SUM, comm);
  MPI_Reduce(floats, products, 2, MPI_FLOAT, MPI_PROD, 2, comm);
  MPI_Scan(out, in, 3, MPI_INT, MPI_SUM, comm);
  MPI_Exscan(out, in, 3, MPI_INT, MPI_BXOR, comm);
  MPI_Iallreduce(&pair, &best, 1, MPI_DOUBLE_INT, MPI_MAXLOC, comm, &request);
  MPI_Barrier(comm);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  static char room[4096];
  int rank;
  MPI_Comm comms[2] = {MPI_COMM_WORLD};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]);
  MPI_Buffer_attach(room, sizeof room);
  for (int round = 0; round < 3; round++) {
    messages(comms[round % 2], rank, round);
    collectives(comms[round % 2], rank);
  }
  MPI_Comm_free(&comms[1]);
  return MPI_Finalize();
}
