#include "probe/opencl/completions.h"

#include <unistd.h>

#include "probe/core/process.h"

namespace rankscope::probe::opencl {
namespace {

// A command that the program has not waited for may never complete.
constexpr int kMillisecondsToBegin = 100;
constexpr int kMillisecondsToEnd = 2000;

bool exit_is_hooked;
RANKSCOPE_RESET_AT_FORK int64_t outstanding;
RANKSCOPE_RESET_AT_FORK int64_t running;

void AwaitCompletions() {
  for (int waited = 0; IsRecording() && LoadAcquire(outstanding) > 0; ++waited) {
    if (waited >= (LoadAcquire(running) > 0 ? kMillisecondsToEnd : kMillisecondsToBegin)) return;
    usleep(1000);
  }
}

}  // namespace

bool RequestCompletion(cl_event event, Completion completion, void* data) {
  // Not a destructor: registered this late, it runs before the driver's own exit handlers.
  if (!__atomic_exchange_n(&exit_is_hooked, true, __ATOMIC_RELAXED)) (void)atexit(AwaitCompletions);
  __atomic_add_fetch(&outstanding, 1, __ATOMIC_RELAXED);
  if (driver.clSetEventCallback(event, CL_COMPLETE, completion, data) == CL_SUCCESS) return true;
  __atomic_sub_fetch(&outstanding, 1, __ATOMIC_RELAXED);
  return false;
}

CompletionScope::CompletionScope() { __atomic_add_fetch(&running, 1, __ATOMIC_RELAXED); }

CompletionScope::~CompletionScope() {
  __atomic_sub_fetch(&outstanding, 1, __ATOMIC_RELEASE);
  __atomic_sub_fetch(&running, 1, __ATOMIC_RELEASE);
}

}  // namespace rankscope::probe::opencl
