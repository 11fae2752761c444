// A driver that crashes, or with -DHANG never returns, as soon as it is loaded.
#include <signal.h>
#include <unistd.h>

__attribute__((constructor)) static void misbehave(void) {
#ifdef HANG
  for (;;) pause();
#endif
  raise(SIGSEGV);
}
