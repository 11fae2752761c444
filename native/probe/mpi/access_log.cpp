#include "probe/mpi/access_log.h"

#include "probe/core/rate_limit.h"
#include "probe/mpi/events.h"

namespace rankscope::probe::mpi {

using format::AccessEpoch;
using format::OneSidedKind;
using format::OneSidedRecord;

namespace {

// Beside the calls that their sites keep, 500 accesses a second are recorded, and 8,192 in a burst. They are
// spent on whole phases, between two fences or collectives, which all ranks choose by the same number.
constexpr uint64_t kCharge = 1000;
constexpr RateLimit kAccesses{500 * kCharge, 8192 * kCharge};
constexpr uint32_t kMaxInPhase = 4096;
constexpr uint64_t kFirstOfSite = 64;
constexpr uint64_t kMillisecondsPerLevel = 200;

uint64_t paid_until;

// What the process has done beside its one-sided calls.
struct OtherCalls {
  const Thread* thread;
  uint64_t ordinal;   // Of the last call taken in,
  uint64_t taken_at;  // and when that began.
  uint64_t last_end;
  uint64_t last_sequence;
  uint32_t last_communicator;
  uint32_t last_site;
};

OtherCalls others;
bool awaits_next_call;
bool may_watch;
// A signal is due while `signalled` differs from `news`.
uint64_t news = 1;
uint64_t signalled;
uint64_t outgoing;

OneSidedRecord RecordOf(OneSidedKind kind, uint64_t time, uint32_t communicator, int32_t peer) {
  return {
      {sizeof(OneSidedRecord), format::RecordKind::kOneSided, 0}, time, 0, 0, communicator, peer, kind, 0};
}

void TakeIn(const format::Call& call) {
  if (awaits_next_call) {
    OneSidedRecord record = RecordOf(OneSidedKind::kNextCall, call.begin, call.communicator, format::kNoPeer);
    record.site = call.site;
    record.number = call.sequence;
    KeepRecord(record.header);
    awaits_next_call = false;
  }
  if (!LoadAcquire(events_ended)) ++news;
  others.last_end = Max(call.begin, call.end);
  others.last_site = call.sequence == 0 ? 0 : call.site;
  ++outgoing;
  if (call.sequence == 0) return;
  others.last_sequence = call.sequence;
  others.last_communicator = call.communicator;
}

__attribute__((noinline)) void TakeInUpTo(const Thread& thread, uint64_t last) {
  const uint64_t newest = thread.file->header.calls;
  // A poll that found nothing has overwritten the oldest.
  const uint64_t oldest = newest - Min<uint64_t>(newest - 1, format::kRecentCalls - 2);
  const bool is_whole = others.thread == &thread && others.ordinal + 1 >= oldest;
  if (!is_whole) {
    format::Call unknown{};
    unknown.begin = others.taken_at;
    unknown.end = thread.file->recent_calls[oldest % format::kRecentCalls].begin;
    TakeIn(unknown);
  }
  for (uint64_t ordinal = is_whole ? others.ordinal + 1 : oldest; ordinal <= last; ++ordinal) {
    const format::Call& call = thread.file->recent_calls[ordinal % format::kRecentCalls];
    Site** site = call.communicator == 0 ? thread.sites_by_id.Find(call.site) : nullptr;
    if (site == nullptr || !(*site)->is_local) TakeIn(call);
  }
}

void NoteCompletion() {
  awaits_next_call = true;
  ++news;
}

}  // namespace

void CatchUpWithCalls(const Thread& thread, bool skip_newest) {
  const uint64_t newest = thread.file->header.calls;
  const uint64_t last = skip_newest ? newest - 1 : newest;
  if (newest != 0 && (others.thread != &thread || others.ordinal < last)) TakeInUpTo(thread, last);
  others.thread = &thread;
  // A call that has not ended is taken in again.
  others.ordinal = skip_newest || newest == 0 || thread.NewestCall().end != 0 ? newest : newest - 1;
  others.taken_at = thread.NewestCall().begin;
}

void CatchUpWithEarlierCalls(const Thread& thread) {
  CatchUpWithCalls(thread, true);
  --others.ordinal;
}

uint64_t OutgoingCount() { return outgoing; }

void NoteWatching() { may_watch = true; }

OneSidedRecord AccessLog::NewRecord(OneSidedKind kind, int32_t peer) const {
  return RecordOf(kind, Ticks(), window_->metadata_id, peer);
}

void AccessLog::EnterPhase(uint64_t phase, uint64_t now) {
  if (phase + 1 == phase_) return;
  phase_ = phase + 1;
  const uint64_t level = __builtin_clzll(phase_ * kGoldenRatio | 1);
  const bool chosen = now + level * kMillisecondsPerLevel * process.ticks_per_millisecond >= paid_until;
  left_in_phase_ = chosen ? kMaxInPhase : 0;
}

bool AccessLog::Charge(uint64_t now) {
  if (left_in_phase_ == 0) return process.full_capture;
  --left_in_phase_;
  paid_until = kAccesses.After(paid_until, now, kCharge);
  return true;
}

void AccessLog::Describe(format::AccessRecord& access, uint32_t site, int32_t target, uint64_t time) const {
  access.common = RecordOf(OneSidedKind::kAccess, time, window_->metadata_id, target);
  access.common.header.size = sizeof access;
  access.common.site = site;
  access.common.flags = flags_ | (may_watch ? format::kMayWatch : 0);
  access.last_call_end = others.last_end;
  access.last_sequence = others.last_sequence;
  access.last_communicator = others.last_communicator;
  access.last_site = others.last_site;
}

bool AccessLog::Sample(const CallScope& scope, format::AccessRecord& access) {
  const format::Call& call = scope.call();
  access.epoch = window_->collectives + 1;
  if (access.mode == AccessEpoch::kStart) {
    const uint64_t* starts = starts_.Find(1 + call.peer);
    if (starts == nullptr) access.mode = AccessEpoch::kNone;
    if (starts != nullptr) access.epoch = *starts;
    EnterPhase(epochs_begun_[0], call.begin);
  } else {
    EnterPhase(access.mode == AccessEpoch::kFence ? access.epoch : others.last_sequence, call.begin);
  }
  Describe(access, call.site, call.peer, call.begin);
  access.common.number = call.id;
  return access.mode != AccessEpoch::kNone &&
         (Charge(call.begin) || scope.kept() || call.number <= kFirstOfSite);
}

void AccessLog::Add(format::AccessRecord& access, bool sampled) {
  if (access.datatype == 0 || access.mode == AccessEpoch::kNone) return;
  if (access.mode == AccessEpoch::kFence) series_.Add(access, sampled);
  if (!sampled) return;
  KeepRecord(access.common.header);
  if (access.mode == AccessEpoch::kFence || access.mode == AccessEpoch::kStart) return;
  if (uint64_t* last = open_.Insert(1 + access.common.peer)) *last = ++accesses_;
}

void AccessLog::Flush(uint32_t site, int32_t target, bool local, bool kept) {
  if (open_.size() == 0) return;
  const bool all = target == format::kAnyPeer;
  uint64_t* last = all ? &accesses_ : open_.Find(1 + target);
  const bool completes = last != nullptr && (!local || *last > locally_complete_);
  // A flush that completes nothing may be the mistake behind a race.
  if (!completes && !kept) return;
  OneSidedRecord record = NewRecord(OneSidedKind::kFlush, target);
  record.site = site;
  record.flags = local ? format::kLocalFlush : 0;
  KeepRecord(record.header);
  if (!completes) return;
  NoteCompletion();
  if (local && all) locally_complete_ = accesses_;
  if (local && !all) *last = 0;
  if (!local && all) open_.Clear();
  if (!local && !all) open_.Erase(1 + target);
}

void AccessLog::Unlock(bool exclusive) {
  ++outgoing;
  if (exclusive) {
    last_exclusive_ = Ticks();
    return Signal();
  }
  if (unlock_signalled_ == news || signalled == news) return;
  unlock_signalled_ = news;
  OneSidedRecord record = NewRecord(OneSidedKind::kSignal);
  record.flags = format::kSharedUnlock;
  KeepRecord(record.header);
}

void AccessLog::Signal() {
  ++outgoing;
  if (signalled == news) return;
  signalled = news;
  KeepRecord(NewRecord(OneSidedKind::kSignal).header);
}

void AccessLog::Start(const IntList& targets) {
  ++epochs_begun_[0];
  for (int index = 0; index < targets.size; ++index) {
    uint64_t* starts = targets.items[index] < 0 ? nullptr : starts_.Insert(1 + targets.items[index]);
    if (starts != nullptr) ++*starts;
  }
}

void AccessLog::Post(const IntList& origins) {
  OneSidedRecord record = NewRecord(OneSidedKind::kPost);
  EnterPhase(++epochs_begun_[1], record.time);
  for (int index = 0; index < origins.size; ++index) {
    record.peer = origins.items[index];
    uint64_t* posts = record.peer < 0 ? nullptr : posts_.Insert(1 + record.peer);
    if (posts == nullptr) continue;
    record.number = epochs_begun_[1] << 32 | static_cast<uint32_t>(++*posts);
    if (Charge(record.time)) KeepRecord(record.header);
  }
  Signal();
}

void AccessLog::AddChange(uint32_t site, uint64_t offset, const uint8_t* before, const uint8_t* after,
                          uint64_t size) {
  const uint64_t record_size = (sizeof(format::AccessRecord) + 2 * size + 7) & ~uint64_t{7};
  auto* change = static_cast<format::AccessRecord*>(AllocateBytes(1, record_size));
  if (change == nullptr) return;
  Describe(*change, site, window_->WorldRankOf(window_->rank), Ticks());
  change->common.header.size = record_size;
  change->common.kind = OneSidedKind::kChange;
  change->displacement = static_cast<int64_t>(offset);
  change->count = size;
  change->mode = AccessEpoch::kSharedLock;
  change->epoch = window_->collectives + 1;
  auto* bytes = reinterpret_cast<uint8_t*>(change + 1);
  memcpy(bytes, before, size);
  memcpy(bytes + size, after, size);
  KeepRecord(change->common.header);
  free(change);
  NoteCompletion();
}

void AccessLog::EndRequest(uint64_t call) {
  OneSidedRecord record = NewRecord(OneSidedKind::kRequestEnd);
  record.number = call;
  KeepRecord(record.header);
  NoteCompletion();
}

void AccessLog::Finish() {
  series_.Finish();
  if (last_exclusive_ != 0)
    KeepRecord(RecordOf(OneSidedKind::kLastExclusive, last_exclusive_, window_->metadata_id, 0).header);
}

void AccessLog::Dispose() {
  starts_.Clear();
  posts_.Clear();
  open_.Clear();
  series_.Dispose();
}

}  // namespace rankscope::probe::mpi
