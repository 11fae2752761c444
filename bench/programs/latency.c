// Prints the nanoseconds that one 8-byte message takes one way, those of one 8-byte allreduce, and those of a
// message whose tag keeps changing or that is sent through ten more frames, each as seen around any tool and
// through the MPI interface. The last line is for an 8-byte put and its flush. The third number is what the
// median batch adds.
//
// Where the two ranks' cores lie changes the latency by more than a tool adds, and changes from run to run.
// So batches through MPI_Send and its kin alternate with batches that call the library's own entry points.
#define _GNU_SOURCE
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "direct.h"

enum { kBatches = 60, kCallsInBatch = 4000, kTags = 2048 };

static int rank;

static double exchange(const struct entry_points* mpi, int tag_step) {
  double value = rank;
  const double start = MPI_Wtime();
  for (int call = 0; call < kCallsInBatch; call++) {
    if (call % 2 == rank) {
      mpi->send(&value, 1, MPI_DOUBLE, 1 - rank, call * tag_step % kTags, MPI_COMM_WORLD);
    } else {
      mpi->receive(&value, 1, MPI_DOUBLE, 1 - rank, call * tag_step % kTags, MPI_COMM_WORLD,
                   MPI_STATUS_IGNORE);
    }
  }
  return MPI_Wtime() - start;
}

static double ping_pong(const struct entry_points* mpi) { return exchange(mpi, 0); }

static double changing_ping_pong(const struct entry_points* mpi) { return exchange(mpi, 1); }

// Each frame has a function of its own, and is no tail call.
#define FRAME(name, callee)                                                                              \
  __attribute__((noinline)) static void name(const struct entry_points* mpi, double* value, int sends) { \
    callee;                                                                                              \
    __asm__ volatile("");                                                                                \
  }
FRAME(frame10, sends ? mpi->send(value, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD)
                     : mpi->receive(value, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE))
FRAME(frame9, frame10(mpi, value, sends))
FRAME(frame8, frame9(mpi, value, sends))
FRAME(frame7, frame8(mpi, value, sends))
FRAME(frame6, frame7(mpi, value, sends))
FRAME(frame5, frame6(mpi, value, sends))
FRAME(frame4, frame5(mpi, value, sends))
FRAME(frame3, frame4(mpi, value, sends))
FRAME(frame2, frame3(mpi, value, sends))
FRAME(frame1, frame2(mpi, value, sends))

static double deep_ping_pong(const struct entry_points* mpi) {
  double value = rank;
  const double start = MPI_Wtime();
  for (int call = 0; call < kCallsInBatch; call++) frame1(mpi, &value, call % 2 == rank);
  return MPI_Wtime() - start;
}

static double allreduce(const struct entry_points* mpi) {
  double value = rank, sum = 0;
  const double start = MPI_Wtime();
  for (int call = 0; call < kCallsInBatch; call++)
    mpi->allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return MPI_Wtime() - start;
}

static MPI_Win window;
static volatile long* mailbox;
static __typeof__(&MPI_Win_flush)
    progress;  // The library's own, so that waiting costs the same with any tool.

// Each rank polls its own window for the other's put. MPICH delivers it only while its target is in MPI.
static double one_sided_ping_pong(const struct entry_points* mpi) {
  static long turn;
  const double start = MPI_Wtime();
  for (int call = 0; call < kCallsInBatch; call++) {
    turn++;
    if (call % 2 == rank) {
      mpi->put(&turn, 1, MPI_LONG, 1 - rank, 0, 1, MPI_LONG, window);
      mpi->flush(1 - rank, window);
    } else {
      while (*mailbox != turn) progress(rank, window);
    }
  }
  return MPI_Wtime() - start;
}

static void compare(double (*work)(const struct entry_points*), const struct entry_points* direct) {
  const struct entry_points usual = {MPI_Send, MPI_Recv, MPI_Allreduce, MPI_Put, MPI_Win_flush};
  double direct_seconds = 0, usual_seconds = 0, added[kBatches];
  work(direct);
  for (int batch = 0; batch < kBatches; batch++) {
    const double around = work(direct), through = work(&usual);
    direct_seconds += around;
    usual_seconds += through;
    added[batch] = through - around;
  }
  qsort(added, kBatches, sizeof(double), by_size);
  const double to_nanoseconds = 1e9 / kBatches / kCallsInBatch;
  if (rank == 0)
    printf("latency %.1f %.1f %.1f\n", direct_seconds * to_nanoseconds, usual_seconds * to_nanoseconds,
           added[kBatches / 2] * kBatches * to_nanoseconds);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const struct entry_points direct = direct_entry_points(argv[1]);
  compare(ping_pong, &direct);
  compare(allreduce, &direct);
  compare(changing_ping_pong, &direct);
  compare(deep_ping_pong, &direct);
  // MPICH 4.0 misplaces a window whose size is no multiple of 16.
  MPI_Win_allocate(8 * sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &mailbox, &window);
  *mailbox = 0;
  progress = direct.flush;
  MPI_Win_lock_all(0, window);
  MPI_Barrier(MPI_COMM_WORLD);
  compare(one_sided_ping_pong, &direct);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  return MPI_Finalize();
}
