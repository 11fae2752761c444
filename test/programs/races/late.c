// Two ranks make far more one-sided calls and collectives than are recorded. Unless the argument is
// "ordered", one late epoch has a race on the usual line, and one follows under locks.
#include <mpi.h>
#include <string.h>

enum { kEpochs = 500, kEach = 100, kTurns = 20, kBarriers = 20000 };

int main(int argc, char** argv) {
  int rank, *cells, data[8] = {0};
  MPI_Win win;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int ordered = argc > 1 && strcmp(argv[1], "ordered") == 0;
  MPI_Win_allocate(2 * kEach * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
  MPI_Win_fence(0, win);
  for (int epoch = 0; epoch < kEpochs; epoch++) {
    // The ranks take turns at each half of the window.
    const int first = (epoch + rank) % 2 * kEach;
    const int slip = !ordered && rank == 0 && epoch == kEpochs - 10;
    for (int i = 0; i < kEach; i++)
      MPI_Put(data, 1, MPI_INT, 0, first + i + slip, 1, MPI_INT, win);  // [fence]
    MPI_Win_fence(epoch == kEpochs - 1 ? MPI_MODE_NOSUCCEED : 0, win);
  }
  for (int i = 0; i < kBarriers; i++) MPI_Barrier(MPI_COMM_SELF);
  MPI_Win_lock_all(0, win);
  for (int turn = 0; turn < kTurns; turn++) {
    if (turn % 2 == rank) MPI_Put(data, 8, MPI_INT, 1, 0, 8, MPI_INT, win);
    MPI_Win_flush(1, win);
    if (turn % 2 == rank) MPI_Send(NULL, 0, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    if (turn % 2 != rank) MPI_Recv(NULL, 0, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Put(data, 8, MPI_INT, 1, rank * (ordered ? 8 : 7), 8, MPI_INT, win);  // [lock]
  MPI_Win_flush(1, win);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  return MPI_Finalize();
}
