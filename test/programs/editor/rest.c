// Preloaded, it makes a waiting rank of Open MPI 4 sleep where it would yield, as version 5 can be set to do.
// Most jobs of the editor's tests wait for most of their time, and the browser needs their cores.
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { kPollsPerSleep = 16, kSleepNanoseconds = 2000000 };

static int is_rank;

__attribute__((constructor)) static void start(void) { is_rank = getenv("OMPI_COMM_WORLD_RANK") != NULL; }

int sched_yield(void) {
  static _Thread_local unsigned polls;
  if (!is_rank) return syscall(SYS_sched_yield);
  if (++polls % kPollsPerSleep == 0) nanosleep(&(struct timespec){0, kSleepNanoseconds}, NULL);
  return 0;
}
