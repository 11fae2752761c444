#include "probe/core/libc_listener.h"

#include <dlfcn.h>
#include <sys/time.h>

#include <initializer_list>

#include "probe/core/buffer_in_use.h"
#include "probe/core/cuda.h"
#include "probe/core/termination.h"
#include "probe/core/thread.h"
#include "probe/front/libc_events.h"

namespace rankscope::probe {
namespace {

constexpr uint64_t kNever = uint64_t{1} << 62;

uint64_t MillisecondsOf(timeval time) { return time.tv_sec * 1000 + (time.tv_usec + 999) / 1000; }

// How many ticks from now a timer may still go off: 0 if none is set, or kNever if there is no telling.
uint64_t TicksUntilTimersEnd() {
  constexpr uint64_t kMaxMilliseconds = uint64_t{1} << 36;
  uint64_t milliseconds = 0;
  for (const auto which : {ITIMER_REAL, ITIMER_VIRTUAL, ITIMER_PROF}) {
    itimerval timer{};
    getitimer(which, &timer);
    const uint64_t left = MillisecondsOf(timer.it_value);
    if (left == 0) continue;
    if (which != ITIMER_REAL || MillisecondsOf(timer.it_interval) != 0 || left > kMaxMilliseconds)
      return kNever;
    milliseconds = left;
  }
  // The length of a tick is known only roughly.
  const uint64_t ticks = milliseconds * process.ticks_per_millisecond;
  return ticks + ticks / 64;
}

// Clearing a timer is noted too, since a handler that clears its timer may still be running.
void NoteTimers(bool posix_timer_armed) {
  if (!IsRecording()) return;
  StoreRelease(process.state->header.timers_end_ticks,
               Ticks() + (posix_timer_armed ? kNever : TicksUntilTimersEnd()));
}

// The jump may lead out of the thread's call, and then the thread must not be shown as blocked in it.
void NoteJump() {
  const Thread* thread = this_thread;
  if (thread != nullptr && thread->active_stack != 0 && IsRecording())
    StoreRelease(thread->file->header.current_counter, 0);
}

void NoteUnload() { __atomic_add_fetch(&unloads, 1, __ATOMIC_RELEASE); }

constexpr LibcEvents kEvents = {NoteTimers,         NoteJump,        ForgetReadablePages,
                                NoteUnload,         NoteLibraryLoad, StopWatchingForTermination,
                                WatchForTermination};

}  // namespace

bool ListenToLibc() {
  const auto listen = reinterpret_cast<ListenFunction>(dlsym(RTLD_DEFAULT, kListenSymbol));
  dlerror();
  if (listen != nullptr) {
    listen(&kEvents);
    ListenToMemory();
    StartWatchingForTermination();
  }
  return listen != nullptr;
}

}  // namespace rankscope::probe
