// copied_calls STEPS [NAN_CALL [OTHER_CALLS_A_STEP]]: each call passes its own number among those of its
// call path. Each path has several copies in the code, as an optimiser makes them, which are called in no
// regular order. Rank 0 passes a NaN in NAN_CALL and every sum after it, and the started sum with that number
// overflows.
#include <float.h>
#include <math.h>
#include <mpi.h>
#include <stdlib.h>

#ifdef __OPTIMIZE__
#define COPIED static inline __attribute__((always_inline))
#else
#define COPIED static
#endif

// Two copies on one line. The assembly keeps the compiler from merging them.
#define EITHER(condition, call) \
  do {                          \
    if (condition) {            \
      call;                     \
      __asm__ volatile("nop");  \
    } else {                    \
      call;                     \
      __asm__ volatile("");     \
    }                           \
  } while (0)

static int rank, size, nan_call;

COPIED void sum(void) {
  static int calls;
  double mine[2] = {++calls, 0}, all[2];
  if (rank == 0 && nan_call > 0 && calls >= nan_call) mine[1] = NAN;
  MPI_Allreduce(mine, all, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);  // SUM
}

COPIED void start_sum(double* mine, double* all, MPI_Request* request) {
  static int calls;
  mine[0] = ++calls;
  mine[1] = calls == nan_call ? DBL_MAX : 0;
  MPI_Iallreduce(mine, all, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, request);  // START
}

COPIED void pass_on(void) {
  static int calls;
  double sent = ++calls, got;
  const int to = (rank + 1) % size, from = (rank + size - 1) % size;
  MPI_Sendrecv(&sent, 1, MPI_DOUBLE, to, 0, &got, 1, MPI_DOUBLE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int steps = atoi(argv[1]);
  nan_call = argc > 2 ? atoi(argv[2]) : 0;
  const int other_calls = argc > 3 ? atoi(argv[3]) : 0;
  for (int step = 0; step < steps; step++) {
    const int sums = 1 + (step % 7 < 3 && step < steps / 2) + (step % 1000 == 999);
    for (int index = 0; index < sums; index++) EITHER((step + index) % 5 < 2, sum());
    // The ranks use different copies for the same message.
    EITHER(rank == 0 && step % 3 == 0, pass_on());
    double mine[2][2], all[2][2];
    MPI_Request requests[2];
    start_sum(mine[0], all[0], &requests[0]), start_sum(mine[1], all[1], &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int call = 0; call < other_calls; call++) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  }
  return MPI_Finalize();
}
