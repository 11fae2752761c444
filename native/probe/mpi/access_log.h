#pragma once

// Writes one window's records of format/one_sided.h, from which the host finds races. Callers hold
// `one_sided_mutex`. Peers are world ranks.

#include "format/one_sided.h"
#include "probe/core/call_scope.h"
#include "probe/mpi/access_series.h"
#include "probe/mpi/communicators.h"

namespace rankscope::probe::mpi {

inline Mutex one_sided_mutex;

// Takes in the calls that the thread has made since its last one-sided call, up to its newest. They are read
// from its recent calls, so that they need not pay for it themselves. With `skip_newest`, that one is known
// to be a one-sided call.
void CatchUpWithCalls(const Thread& thread, bool skip_newest);

// Likewise, but leaves the newest for later.
void CatchUpWithEarlierCalls(const Thread& thread);

// Counts the calls and signals by which another rank could learn how far this one has come.
uint64_t OutgoingCount();

// The rank makes a call that could see how far another has come.
void NoteWatching();

class AccessLog {
 public:
  void Open(const Communicator& window) { window_ = &window; }
  void SetUnordered() { flags_ = format::kUnordered; }

  // Fills in the access's epoch, and returns whether it is to be recorded by itself.
  bool Sample(const CallScope& scope, format::AccessRecord& access);
  // After the library has accepted it. `datatype` is 0 if it is not described.
  void Add(format::AccessRecord& access, bool sampled);

  // These come before the library's call. kAnyPeer stands for all targets.
  void Flush(uint32_t site, int32_t target, bool local, bool kept);
  void Unlock(bool exclusive);
  void Start(const IntList& targets);
  void Post(const IntList& origins);
  void Signal();

  // The window's bytes from `offset` on have changed from `before` to `after`, by the time of this call.
  void AddChange(uint32_t site, uint64_t offset, const uint8_t* before, const uint8_t* after, uint64_t size);
  void EndRequest(uint64_t call);
  // The window is about to be freed.
  void Finish();
  void Dispose();

 private:
  format::OneSidedRecord NewRecord(format::OneSidedKind kind, int32_t peer = format::kNoPeer) const;
  void Describe(format::AccessRecord& access, uint32_t site, int32_t target, uint64_t time) const;
  void EnterPhase(uint64_t phase, uint64_t now);
  bool Charge(uint64_t now);

  const Communicator* window_;
  uint16_t flags_;
  uint64_t phase_;
  uint32_t left_in_phase_;
  uint64_t epochs_begun_[2];  // Starts and posts.
  Map<uint64_t> starts_;      // By 1 + the target.
  Map<uint64_t> posts_;       // By 1 + the origin.
  // By 1 + the target, the recorded accesses under a lock that are not complete there: the number of the
  // last, or 0 once they are complete at the origin.
  Map<uint64_t> open_;
  uint64_t accesses_;
  uint64_t locally_complete_;  // All accesses up to this number.
  uint64_t unlock_signalled_;
  uint64_t last_exclusive_;
  AccessSeries series_;
};

}  // namespace rankscope::probe::mpi
