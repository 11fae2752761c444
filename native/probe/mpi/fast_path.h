#pragma once

// The fast path through a blocking call, for a busy site that repeats its arguments. All that depends on them
// is looked up and checked once, and kept as a FastPath, whose records then need only their numbers and
// times. A call that sampling keeps, or that brings unusual values, goes through stages.h instead.
//
// Between two messages the processor has lost most of this code from its caches, so each instruction counts.

#include <array>
#include <type_traits>

#include "probe/mpi/reduction_screen.h"

namespace rankscope::probe::mpi {

template <class Argument>
RANKSCOPE_INLINE uint64_t WordOf(Argument argument) {
  if constexpr (std::is_pointer_v<Argument>) {
    return reinterpret_cast<uintptr_t>(argument);
  } else {
    return static_cast<uint32_t>(argument);
  }
}

// What must be the same for a call to repeat another.
template <class... Arguments>
RANKSCOPE_INLINE auto SignatureOf(const CallPath* path, Arguments... arguments) {
  return std::array{WordOf(path), WordOf(arguments)...};
}

// Null for a call that is nested in another, or whose path is not cached.
RANKSCOPE_INLINE const CallPath* CachedPathOf(const Function& function, Caller caller) {
  Thread* thread = this_thread;
  return thread == nullptr || thread->active_stack != 0 ? nullptr : thread->paths.Find(&function, caller);
}

class FastPath {
 public:
  // Only every 31st call is learned, which keeps the cost low where the arguments never repeat. It is a
  // prime, so that each of the calls in a loop gets its turn.
  RANKSCOPE_INLINE static bool ShouldLearn(const CallScope& scope) { return scope.call().number % 31 == 0; }

  // Call it after EnterBlocking.
  template <size_t kWords>
  static void Learn(const CallScope& scope, const Operation& operation,
                    const std::array<uint64_t, kWords>& signature) {
    static_assert(kWords <= kMaxWords);
    if (FastPath* fast_path = Prepare(SlotFor(scope.thread(), signature), scope, operation)) {
      memcpy(fast_path->signature_, signature.data(), sizeof signature);
    }
  }

  template <size_t kWords>
  RANKSCOPE_INLINE static FastPath* Find(const std::array<uint64_t, kWords>& signature) {
    auto* fast_path = static_cast<FastPath*>(SlotFor(*this_thread, signature));
    if (fast_path == nullptr) return nullptr;
#pragma GCC unroll 16
    for (size_t index = 0; index < kWords; ++index) {
      if (fast_path->signature_[index] != signature[index]) return nullptr;
    }
    const bool current =
        fast_path->removals_ == LoadAcquire(handle_removals) && fast_path->readability_.StillHolds();
    return current && IsRecording() ? fast_path : nullptr;
  }

  // Whether each buffer is one 4 or 8-byte word. Enter and Leave then call nothing, if told so.
  RANKSCOPE_INLINE bool in_words() const { return in_words_; }

  // Does all that precedes the MPI call. False, with nothing done, if the call needs the slow path.
  template <bool kInWords>
  RANKSCOPE_INLINE bool Enter(Caller caller) {
    if (send_.used && IsUnusual<kInWords>(send_)) return false;
    const uint64_t now = Ticks();
    const uint64_t number = site_->calls + 1;
    const uint64_t sequence = collectives_ == nullptr ? 0 : *collectives_ + 1;
    if (site_->sampler.Wants(now, sequence != 0 ? sequence : number, LoadAcquire(*watched_))) return false;

    format::ThreadFile& file = *file_;
    const uint64_t ordinal = file.header.calls + 1;
    const Stamp stamp{thread_->id_base | ordinal, now, 0, number, sequence};
    thread_->active_stack = caller.stack;
    site_->calls = number;
    current_ = &file.recent_calls[ordinal % format::kRecentCalls];
    Write(*current_, stamp);
    StoreRelease(file.header.calls, ordinal);
    ++counter_->calls;
    StoreRelease(file.header.current_counter, counter_number_);
    if (sequence != 0) {
      *collectives_ = sequence;
      Channels::NoteCollective(*send_channel_, call_.peer, call_.site, sequence);
    } else if (send_channel_ != nullptr) {
      Channels::CountSent(*send_channel_, call_.tag, call_.site);
    }
    file.header.wait_condition = wait_condition_;
    file.header.wait_condition.call = stamp.id;
    if (send_.used) CaptureRecent<kInWords>(send_, stamp, send_.buffer.size, call_.tag);
    return true;
  }

  // Returns `result`.
  template <bool kInWords>
  RANKSCOPE_INLINE int Leave(int result, const MPI_Status* status) {
    if (__builtin_expect(
            result != MPI_SUCCESS || (needs_status_ && !RepeatsTag(status)) || IsUnusual<kInWords>(receive_),
            false)) {
      return LeaveBySlowPath(result, status);
    }
    format::ThreadHeader& header = file_->header;
    format::Call& call = *current_;
    const Stamp stamp{call.id, call.begin, Max(Ticks(), call.begin), call.number, call.sequence};
    counter_->ticks += stamp.end - stamp.begin;
    counter_->bytes_sent += send_.buffer.size;
    StoreRelease(header.current_counter, 0);
    StoreRelease(call.end, stamp.end);
    header.poll_counter = 0;
    ++header.thinned;
    if (receive_.used) {
      uint64_t moved = receive_.buffer.size;
      if (status != nullptr && receive_channel_ != nullptr) {
        moved = Min(moved, ReceivedBytes(*status));
        Channels::CountReceived(*receive_channel_, received_tag_);
      }
      counter_->bytes_received += moved;
      CaptureRecent<kInWords>(receive_, stamp, moved, received_tag_);
    }
    thread_->active_stack = 0;
    return MPI_SUCCESS;
  }

 private:
  static constexpr size_t kMaxWords = 12;  // Of MPI_Sendrecv.

  // The start of a format::Call, which differs from call to call.
  struct Stamp {
    uint64_t id, begin, end, number, sequence;
  };

  // One buffer, which was found readable.
  struct Side {
    format::Buffer buffer;
    const Lanes* lanes;  // Null if its values are not screened.
    bool used;

    RANKSCOPE_INLINE const void* bytes() const { return reinterpret_cast<const void*>(buffer.address); }
  };

  template <size_t kWords>
  RANKSCOPE_INLINE static void*& SlotFor(Thread& thread, const std::array<uint64_t, kWords>& signature) {
    uint64_t hash = signature[0];
#pragma GCC unroll 16
    for (size_t index = 1; index < kWords; ++index) hash = hash * 9 + signature[index];
    return thread.fast_paths[hash * kGoldenRatio >> (64 - Thread::kFastPathBits)];
  }

  static FastPath* Prepare(void*& slot, const CallScope& scope, const Operation& operation);
  static Side SideOf(const Operation& operation, format::Direction direction);
  void FindChannels(Channels& channels);
  int LeaveBySlowPath(int result, const MPI_Status* status);

  // Whether a receive of any tag, which is mpi4py's default, has got the same as last time.
  RANKSCOPE_INLINE bool RepeatsTag(const MPI_Status* status) const {
    return status != nullptr && receive_channel_ != nullptr && status->MPI_TAG == received_tag_;
  }

  template <bool kInWords>
  RANKSCOPE_INLINE bool IsUnusual(const Side& side) const {
    if (side.lanes == nullptr) return false;
    const uint64_t marks = kInWords ? side.lanes->MarksOfWord(WordAt(side.bytes(), side.buffer.size))
                                    : side.lanes->MarksOf(side.bytes(), side.buffer.size);
    return AreUnusual(marks, *side.lanes, call_.site, side.buffer.direction);
  }

  RANKSCOPE_INLINE void Write(format::Call& call, const Stamp& stamp) const {
    call.id = stamp.id;
    call.begin = stamp.begin;
    call.end = stamp.end;
    call.number = stamp.number;
    call.sequence = stamp.sequence;
    memcpy(&call.site, &call_.site, sizeof call - sizeof stamp);
  }

  template <bool kInWords>
  RANKSCOPE_INLINE void CaptureRecent(const Side& side, const Stamp& stamp, uint64_t moved,
                                      int32_t tag) const {
    if (!kInWords && moved > format::kRecentCaptureBytes) return;
    const uint64_t ordinal = file_->header.captures + 1;
    format::RecentCapture& recent = file_->recent_captures[ordinal % format::kRecentCaptures];
    Write(recent.call, stamp);
    recent.call.tag = tag;
    recent.buffer = side.buffer;
    recent.buffer.size = recent.buffer.captured = moved;
    if constexpr (kInWords) {
      const uint64_t word = moved == 0 ? 0 : WordAt(side.bytes(), side.buffer.size);
      memcpy(recent.bytes, &word, sizeof word);
    } else {
      memcpy(recent.bytes, side.bytes(), moved);
    }
    StoreRelease(file_->header.captures, ordinal);
  }

  uint64_t removals_;
  Readability readability_;  // Of both buffers.
  Thread* thread_;
  format::ThreadFile* file_;
  Site* site_;
  const uint8_t* watched_;
  format::Counter* counter_;
  uint64_t* collectives_;          // The communicator's count, for a collective.
  format::Channel* send_channel_;  // Null if it only receives.
  format::Channel* receive_channel_;
  format::Call* current_;
  uint32_t counter_number_;
  int32_t received_tag_;  // That of `receive_channel_`.
  bool in_words_;
  bool needs_status_;  // What arrives need not have the call's own peer and tag.
  Side send_;
  Side receive_;
  format::Call call_;
  format::WaitCondition wait_condition_;
  uint64_t signature_[kMaxWords];
  Operation operation_;  // With references to its communicator and datatypes.

  static_assert(offsetof(format::Call, site) == sizeof(Stamp));
};

}  // namespace rankscope::probe::mpi
