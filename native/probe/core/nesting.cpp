#include "probe/core/nesting.h"

#include <unwind.h>

#include <utility>

#include "probe/core/code.h"

namespace rankscope::probe {

void (*on_abandoned_call)();

namespace {

struct Search {
  uintptr_t outer_stack;
  uintptr_t callee;  // An address in the frame below the one being looked at.
  bool abandoned;
};

// While a call lasts, the frame just below its caller's is the probe's wrapper.
_Unwind_Reason_Code SeekOuterCall(_Unwind_Context* context, void* data) {
  auto& search = *static_cast<Search*>(data);
  const uintptr_t stack = _Unwind_GetCFA(context);
  if (stack < search.outer_stack) {
    search.callee = _Unwind_GetIP(context);
    return _URC_NO_REASON;
  }
  search.abandoned = stack != search.outer_stack || !IsInProbe(search.callee);
  return _URC_END_OF_STACK;
}

}  // namespace

bool IsNestedCall(Thread& thread, Caller caller) {
  if (caller.stack < thread.active_stack) {
    // Libraries make their own calls from few places and depths, so each is unwound once.
    const uint64_t key = Hash(caller.address(), thread.active_stack - caller.stack) | 1;
    if (thread.nested_calls.Find(key) != nullptr) return true;
    // Where the unwinder stops short, nothing shows that the outer call is over.
    Search search{thread.active_stack, 0, false};
    _Unwind_Backtrace(SeekOuterCall, &search);
    if (!search.abandoned) {
      thread.nested_calls.Insert(key);
      return true;
    }
  }
  thread.active_stack = 0;
  thread.opens_file = false;
  if (on_abandoned_call != nullptr) on_abandoned_call();
  return false;
}

CallbackScope::CallbackScope() {
  if (this_thread == nullptr || this_thread->active_stack == 0 || !IsRecording()) return;
  thread_ = this_thread;
  format::ThreadFile& file = *thread_->file;
  active_stack_ = std::exchange(thread_->active_stack, 0);
  scratch_ = std::exchange(thread_->scratch, nullptr);
  scratch_size_ = std::exchange(thread_->scratch_size, 0);
  opens_file_ = std::exchange(thread_->opens_file, false);
  counter_ = file.header.current_counter;
  ordinal_ = file.header.calls;
  call_ = thread_->NewestCall();
  wait_condition_ = file.header.wait_condition;
  StoreRelease(file.header.current_counter, 0);
}

CallbackScope::~CallbackScope() {
  // In a forked child the files are its parent's.
  if (thread_ == nullptr || thread_ != this_thread) return;
  free(std::exchange(thread_->scratch, scratch_));
  thread_->scratch_size = scratch_size_;
  thread_->active_stack = active_stack_;
  thread_->opens_file = opens_file_;
  thread_->pages.BeginCall();
  if (counter_ == 0 || !IsRecording()) return;
  format::ThreadFile& file = *thread_->file;
  if (file.header.calls != ordinal_ && call() != nullptr) {
    // The current call is always the newest, so it moves behind the callback's.
    format::Call& before = file.recent_calls[ordinal_ % format::kRecentCalls];
    if (before.id == call_.id) before.site = 0;
    file.recent_calls[(file.header.calls + 1) % format::kRecentCalls] = call_;
    StoreRelease(file.header.calls, file.header.calls + 1);
  }
  file.header.wait_condition = wait_condition_;
  StoreRelease(file.header.current_counter, counter_);
}

}  // namespace rankscope::probe
