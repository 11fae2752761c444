#pragma once

// Calls that begin while their thread is, or seems to be, inside another.

#include "probe/core/sites.h"

namespace rankscope::probe {

// For a thread with an `active_stack`. True if that call is still under way, so that this one is the
// library's own. Otherwise the program has left that call by an exception or longjmp, and it is forgotten.
__attribute__((cold)) RANKSCOPE_EXPORT bool IsNestedCall(Thread& thread, Caller caller);

// Called for each call that is found to have been left in that way.
RANKSCOPE_EXPORT extern void (*on_abandoned_call)();

// Sets the thread's call aside while the library runs a callback of the program's. The thread is then in its
// own code, and its calls are recorded like any other. If the callback never returns, neither does the call.
class RANKSCOPE_EXPORT CallbackScope {
 public:
  CallbackScope();
  ~CallbackScope();
  CallbackScope(const CallbackScope&) = delete;
  CallbackScope& operator=(const CallbackScope&) = delete;

  // The call that was set aside, or null. A repeated poll has no record, so the newest has ended.
  const format::Call* call() const { return counter_ == 0 || call_.end != 0 ? nullptr : &call_; }

 private:
  Thread* thread_ = nullptr;
  uintptr_t active_stack_ = 0;
  void* scratch_ = nullptr;
  size_t scratch_size_ = 0;
  bool opens_file_ = false;
  uint32_t counter_ = 0;
  uint64_t ordinal_ = 0;
  format::Call call_{};
  format::WaitCondition wait_condition_{};
};

}  // namespace rankscope::probe
