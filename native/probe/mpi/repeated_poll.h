#pragma once

#include "probe/mpi/interception.h"

namespace rankscope::probe::mpi {

// A poll of a PollLoop, which is counted and not timed. If it finds something, Undo it, and record it as any
// other.
class RepeatedPoll {
 public:
  // `arguments` is a hash of those that decide the poll's counter.
  RANKSCOPE_INLINE RepeatedPoll(const Intercepted& mpi, Caller caller, uint64_t arguments) {
    Thread* thread = this_thread;
    if (__builtin_expect(thread == nullptr || thread->active_stack != 0, false)) return;
    PollLoop* loop = &LoopOf(*thread, caller);
    // Or the compiler works the address out afresh for each field.
    asm("" : "+r"(loop));
    if (__builtin_expect(loop->untimed_left == 0 || loop->stack != caller.stack ||
                             loop->return_address != caller.address() ||
                             loop->arguments != arguments + reinterpret_cast<uintptr_t>(&mpi) ||
                             !thread->paths.Repeats(*loop->path, caller),
                         false))
      return;
    --loop->untimed_left;
    site_ = loop->site;
    counter_ = loop->counter;
    ++site_->calls;
    ++counter_->calls;
    counter_->ticks += loop->ticks_each;
    thread->active_stack = caller.stack;
    format::ThreadHeader& header = thread->file->header;
    header.poll_counter = loop->counter_number;
    StoreRelease(header.current_counter, loop->counter_number);
    thread_ = thread;
  }

  RANKSCOPE_INLINE explicit operator bool() const { return thread_ != nullptr; }

  RANKSCOPE_INLINE void End() const {
    StoreRelease(thread_->file->header.current_counter, 0);
    thread_->active_stack = 0;
  }

  RANKSCOPE_INLINE void Undo() const {
    --site_->calls;
    --counter_->calls;
    thread_->active_stack = 0;
  }

  // Call it after a timed poll that has found nothing.
  static void Plan(const Intercepted& mpi, Caller caller, uint64_t arguments, const CallScope& scope);

 private:
  RANKSCOPE_INLINE static PollLoop& LoopOf(Thread& thread, Caller caller) {
    return thread.poll_loops[caller.address() / 8 % PollLoop::kPerThread];
  }

  Thread* thread_ = nullptr;
  Site* site_ = nullptr;
  format::Counter* counter_ = nullptr;
};

}  // namespace rankscope::probe::mpi
