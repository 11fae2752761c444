#pragma once

#include "probe/core/data_breakpoints.h"
#include "probe/core/history.h"
#include "probe/core/nesting.h"
#include "probe/core/site_counts.h"

namespace rankscope::probe {

// A call's communicator, peer and tag, and for a collective its sequence number and operator.
struct Envelope {
  uint64_t sequence = 0;
  uint32_t communicator = 0;
  int32_t peer = format::kNoPeer;
  int32_t tag = format::kNoTag;
  uint16_t op = 0;
};

// Decides whether the history keeps `call`, and returns how many bytes of each buffer it then keeps, or 0.
RANKSCOPE_INLINE uint64_t Sample(Sampler& sampler, format::Call& call, uint64_t largest_buffer) {
  const uint8_t watched = LoadAcquire(process.state->watched[call.site]);
  if (!sampler.Wants(call.begin, call.sequence != 0 ? call.sequence : call.number, watched)) return 0;
  call.flags = format::kKept;
  return sampler.Admit(call.begin, largest_buffer, watched);
}

// The record of one intercepted call. This is the hot path: unless the call is kept or its site is new, it
// takes no lock and allocates nothing.
//
//   CallScope scope(kFunction, RANKSCOPE_CALLER);
//   if (!scope) return real(arguments);
//   scope.Begin();
//   const int result = real(arguments);
//   scope.End(result);
class CallScope {
 public:
  // `path` is the call's, if it has been looked up already.
  RANKSCOPE_INLINE CallScope(const Function& function, Caller caller, const CallPath* path = nullptr) {
    thread_ = CurrentThread();
    if (thread_ == nullptr || (thread_->active_stack != 0 && IsNestedCall(*thread_, caller))) return;
    thread_->pages.BeginCall();
    site_ = path != nullptr ? path->site : FindSite(*thread_, function, caller);
    if (site_ != nullptr) thread_->active_stack = caller.stack;
  }

  // Takes over a call that has begun and is not kept.
  CallScope(Thread& thread, Site& site, format::Call& call, format::Counter& counter)
      : thread_(&thread), site_(&site), call_(&call), counter_(&counter) {}

  RANKSCOPE_INLINE ~CallScope() {
    if (site_ != nullptr) thread_->active_stack = 0;
  }

  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;

  // False when the call is to pass through unrecorded. Nothing else may be used then.
  RANKSCOPE_INLINE explicit operator bool() const { return site_ != nullptr; }

  // Counts the call and makes it the thread's current one.
  RANKSCOPE_INLINE void Begin(const Envelope& envelope = {}, uint64_t largest_buffer = 0) {
    Announce(envelope);
    if (envelope.sequence != 0) thread_->channels.NoteCollective(*call_);
    capture_limit_ = Sample(site_->sampler, *call_, largest_buffer);
  }

  RANKSCOPE_INLINE void End(int result) { EndAt(Ticks(), result); }

  // For a call that takes less time than reading the clock does.
  RANKSCOPE_INLINE void EndAtOnce(int result) { EndAt(result == 0 ? 0 : Ticks(), result); }

  // For MPI_Test, MPI_Iprobe and the like. A poll that finds nothing is counted and takes no place among the
  // recent calls, which a polling loop would otherwise wipe at once.
  RANKSCOPE_INLINE void BeginPoll(const Envelope& envelope = {}) { Announce(envelope); }

  RANKSCOPE_INLINE void EndPoll(int result, bool found) {
    call_ = &thread_->NewestCall();
    if (found || result != 0) {
      Sample(site_->sampler, *call_, 0);
      return End(result);
    }
    format::ThreadHeader& header = thread_->file->header;
    header.poll_counter = header.current_counter;
    header.last_poll_ticks = Leave(Ticks());
    StoreRelease(header.calls, header.calls - 1);
  }

  // Keeps a call that sampling passed over, because a check needs it.
  void Keep(uint64_t largest_buffer) {
    if (kept()) return;
    call_->flags = format::kKept;
    capture_limit_ = site_->sampler.Admit(call_->begin, largest_buffer, site_->sampler.watched());
  }

  RANKSCOPE_INLINE bool kept() const { return (call_->flags & format::kKept) != 0; }
  RANKSCOPE_INLINE uint64_t capture_limit() const { return capture_limit_; }
  RANKSCOPE_INLINE const format::Call& call() const { return *call_; }
  RANKSCOPE_INLINE format::Counter& counter() const { return *counter_; }
  RANKSCOPE_INLINE Thread& thread() const { return *thread_; }
  RANKSCOPE_INLINE Site& site() const { return *site_; }

 private:
  RANKSCOPE_INLINE void Announce(const Envelope& envelope) {
    counter_ = site_->last_counter;
    if (counter_->peer != envelope.peer) {
      counter_ = site_->last_counter = thread_->CounterFor(site_->id, envelope.peer);
    }
    MarkChanged(*site_);
    format::ThreadHeader& header = thread_->file->header;
    const uint64_t ordinal = header.calls + 1;
    call_ = &thread_->file->recent_calls[ordinal % format::kRecentCalls];
    *call_ = {thread_->id_base | ordinal,
              Ticks(),
              0,
              ++site_->calls,
              envelope.sequence,
              site_->id,
              envelope.communicator,
              envelope.peer,
              envelope.tag,
              0,
              envelope.op,
              0};
    StoreRelease(header.calls, ordinal);
    // Only now, so that a reader finds every counted call among the recent ones.
    ++counter_->calls;
    StoreRelease(header.current_counter, counter_ - thread_->counters() + 1);
    const Thread* expected = LoadAcquire(expected_thread);
    if (__builtin_expect(expected != thread_ && expected != nullptr, false))
      on_unexpected_thread(*thread_, *site_);
  }

  RANKSCOPE_INLINE void EndAt(uint64_t now, int result) {
    format::ThreadHeader& header = thread_->file->header;
    call_ = &thread_->NewestCall();  // A callback may have moved it.
    call_->result = result;
    StoreRelease(call_->end, Leave(now));
    header.poll_counter = 0;
    if (kept()) {
      KeepCall(*call_);
    } else {
      ++header.thinned;
    }
    CheckDataBreakpoints();
  }

  RANKSCOPE_INLINE uint64_t Leave(uint64_t ticks) {
    const uint64_t now = Max(ticks, call_->begin);
    counter_->ticks += now - call_->begin;
    StoreRelease(thread_->file->header.current_counter, 0);
    return now;
  }

  Thread* thread_;
  Site* site_ = nullptr;
  format::Call* call_ = nullptr;
  format::Counter* counter_ = nullptr;
  uint64_t capture_limit_ = 0;
};

// Keeps a run of plain bytes as a buffer of the scope's call, if the call is kept.
inline void CaptureBytes(const CallScope& scope, format::Direction direction, const void* address,
                         uint64_t size) {
  if (!scope.kept()) return;
  uint64_t captured = Min(size, scope.capture_limit());
  if (!scope.thread().CanRead(address, captured)) captured = 0;
  const format::Buffer buffer{reinterpret_cast<uintptr_t>(address), size, captured, 0, direction, 0};
  KeepCapture(scope.call(), buffer, address);
}

}  // namespace rankscope::probe
