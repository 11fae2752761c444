// Preloaded on one node, whose time of day it puts an hour ahead. A time namespace cannot move that clock.
// A process loses the processor right after it first reads that time.
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec* time) {
  const int result = syscall(SYS_clock_gettime, clock, time);
  static int readings;
  if (clock == CLOCK_REALTIME) time->tv_sec += 3600;
  if (clock == CLOCK_REALTIME && readings++ == 0) usleep(5000);
  return result;
}
