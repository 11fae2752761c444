// One of several launches that a script starts side by side: member MODE [DELAY_OF_RANK_0 DELAY_OF_RANK_1].
// The delays, in milliseconds, fix the order in which the ranks of different launches start.
#include <math.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void abort_job(int signal_number) { MPI_Abort(MPI_COMM_WORLD, signal_number); }

static void await_gate(void) {
  while (access(getenv("LATE_UNTIL"), F_OK) != 0) usleep(20000);
}

int main(int count, char** arguments) {
  const char* mode = arguments[1];
  const char* rank_text = getenv("PMI_RANK") ? getenv("PMI_RANK") : getenv("OMPI_COMM_WORLD_RANK");
  if (count > 3 && rank_text) usleep(1000 * atoi(arguments[2 + atoi(rank_text)]));
  int rank, size, token = 0;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  if (strncmp(mode, "late", 4) == 0) {  // late0 or late1: correct, but that rank keeps the other waiting.
    const int late = atoi(mode + 4);
    if (rank == late) {
      await_gate();
      MPI_Send(&token, 1, MPI_INT, 1 - late, 0, MPI_COMM_WORLD);
    } else {
      MPI_Recv(&token, 1, MPI_INT, late, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // LATE
    }
  } else if (strncmp(mode, "stuck", 5) == 0) {
    if (strcmp(mode, "stuck-aborting") == 0) signal(SIGTERM, abort_job);  // As PETSc does.
    if (strcmp(mode, "stuck-deaf") == 0) signal(SIGTERM, SIG_IGN);
    MPI_Recv(&token, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // STUCK
  } else if (strcmp(mode, "slow") == 0) {
    if (rank == 1) await_gate();
    MPI_Barrier(MPI_COMM_WORLD);  // SLOW
  } else {                        // A number, or nan0 or nan1 for a NaN from that rank.
    const int has_nan = strncmp(mode, "nan", 3) == 0;
    double value = has_nan ? (rank == atoi(mode + 3) ? NAN : 1) : atof(mode), sum;
    MPI_Allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);  // SUM
  }
  MPI_Finalize();
  if (rank == 0) printf("%s done\n", mode);
  return 0;
}
