// Prints the nanoseconds of a poll that finds nothing, with MPI_Testany and with MPI_Iprobe, and of
// MPI_Waitany over 3,000 requests, each as seen around any tool and through the MPI interface. Rank 0 does
// all the work.
#define _GNU_SOURCE
#include <mpi.h>
#include <stdio.h>

#include "direct.h"

enum { kBatches = 101, kPolls = 20000, kPolled = 8, kAwaited = 3000 };

struct poll_functions {
  __typeof__(&MPI_Testany) test_any;
  __typeof__(&MPI_Iprobe) probe;
  __typeof__(&MPI_Irecv) post;
  __typeof__(&MPI_Send) send;
  __typeof__(&MPI_Waitany) wait_any;
};

static MPI_Request requests[kAwaited];
static int values[kAwaited];

static void post(int count) {
  for (int tag = 0; tag < count; tag++)
    MPI_Irecv(&values[tag], 1, MPI_INT, 0, tag, MPI_COMM_SELF, &requests[tag]);
}

static void send(int count) {
  for (int tag = 0; tag < count; tag++) MPI_Send(&tag, 1, MPI_INT, 0, tag, MPI_COMM_SELF);
}

static double test_any(const struct poll_functions* mpi) {
  int index, flag;
  post(kPolled);
  const double start = MPI_Wtime();
  for (int poll = 0; poll < kPolls; poll++)
    mpi->test_any(kPolled, requests, &index, &flag, MPI_STATUS_IGNORE);
  const double seconds = MPI_Wtime() - start;
  send(kPolled);
  for (int tag = 0; tag < kPolled; tag++) MPI_Wait(&requests[tag], MPI_STATUS_IGNORE);
  return seconds / kPolls;
}

static double probe(const struct poll_functions* mpi) {
  int flag;
  const double start = MPI_Wtime();
  for (int poll = 0; poll < kPolls; poll++)
    mpi->probe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
  return (MPI_Wtime() - start) / kPolls;
}

// The requests are made by the same way as they are ended, so that a tool sees both or neither.
static double wait_any(const struct poll_functions* mpi) {
  int index;
  for (int tag = 0; tag < kAwaited; tag++)
    mpi->post(&values[tag], 1, MPI_INT, 0, tag, MPI_COMM_SELF, &requests[tag]);
  for (int tag = 0; tag < kAwaited; tag++) mpi->send(&tag, 1, MPI_INT, 0, tag, MPI_COMM_SELF);
  const double start = MPI_Wtime();
  for (int wait = 0; wait < kAwaited; wait++) mpi->wait_any(kAwaited, requests, &index, MPI_STATUS_IGNORE);
  return (MPI_Wtime() - start) / kAwaited;
}

static void compare(double (*work)(const struct poll_functions*), const struct poll_functions* direct) {
  const struct poll_functions usual = {MPI_Testany, MPI_Iprobe, MPI_Irecv, MPI_Send, MPI_Waitany};
  double around[kBatches], through[kBatches];
  for (int batch = 0; batch < kBatches; batch++) {
    around[batch] = work(direct);
    through[batch] = work(&usual);
  }
  qsort(around, kBatches, sizeof(double), by_size);
  qsort(through, kBatches, sizeof(double), by_size);
  printf("latency %.1f %.1f\n", around[kBatches / 2] * 1e9, through[kBatches / 2] * 1e9);
}

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const struct link_map* library = loaded_library(argv[1]);
  const struct poll_functions direct = {
      direct_function(library, "PMPI_Testany"), direct_function(library, "PMPI_Iprobe"),
      direct_function(library, "PMPI_Irecv"), direct_function(library, "PMPI_Send"),
      direct_function(library, "PMPI_Waitany")};
  if (rank == 0) {
    compare(test_any, &direct);
    compare(probe, &direct);
    compare(wait_any, &direct);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
