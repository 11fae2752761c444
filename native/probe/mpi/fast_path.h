#pragma once

// The fast path through a blocking call, for a busy site that repeats its arguments. All that depends on them
// is looked up and checked once, and kept as a FastPath, whose records then need only their numbers and
// times. Its tags may change. A call that brings unusual values goes through stages.h instead, and so does
// one that is kept or has events, unless its buffers are small.
//
// Between two messages the processor has lost most of this code from its caches, so each instruction counts.

#include <array>
#include <type_traits>

#include "probe/core/repeats.h"
#include "probe/mpi/interception.h"
#include "probe/mpi/message_totals.h"
#include "probe/mpi/point_to_point.h"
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

// The positions of a call's tags among its arguments. A call with one tag has it for both.
struct TagPositions {
  static constexpr size_t kNone = SIZE_MAX;
  size_t send = kNone;
  size_t receive = kNone;
};

template <auto kDescribe>
inline constexpr TagPositions kTagPositions{};
template <>
inline constexpr TagPositions kTagPositions<Send<int>>{4, 4};
template <>
inline constexpr TagPositions kTagPositions<Receive<int>>{4, 4};
template <>
inline constexpr TagPositions kTagPositions<SendReceive<int>>{4, 9};

struct Tags {
  int32_t send;
  int32_t receive;
};

template <auto kDescribe, class... Arguments>
RANKSCOPE_INLINE Tags TagsOf(Arguments... arguments) {
  constexpr TagPositions kAt = kTagPositions<kDescribe>;
  if constexpr (kAt.send == TagPositions::kNone) {
    return {};
  } else {
    const std::array words{WordOf(arguments)...};
    return {static_cast<int32_t>(words[kAt.send]), static_cast<int32_t>(words[kAt.receive])};
  }
}

// What must be the same for a call to repeat another: all but its tags.
template <auto kDescribe, class... Arguments>
RANKSCOPE_INLINE auto SignatureOf(const CallPath* path, Arguments... arguments) {
  constexpr TagPositions kAt = kTagPositions<kDescribe>;
  constexpr size_t kTags = kAt.send == TagPositions::kNone ? 0 : kAt.send == kAt.receive ? 1 : 2;
  const std::array words{WordOf(arguments)...};
  std::array<uint64_t, 1 + sizeof...(Arguments) - kTags> signature{WordOf(path)};
  size_t next = 1;
#pragma GCC unroll 16
  for (size_t index = 0; index < words.size(); ++index) {
    if (index != kAt.send && index != kAt.receive) signature[next++] = words[index];
  }
  return signature;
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
  static void Learn(const Function& function, const CallScope& scope, const Operation& operation,
                    const std::array<uint64_t, kWords>& signature, Tags tags) {
    static_assert(kWords <= kMaxWords);
    if (FastPath* fast_path = Prepare(SlotFor(scope.thread(), signature), scope, operation)) {
      memcpy(fast_path->signature_, signature.data(), sizeof signature);
      fast_path->tags_ = tags;
      fast_path->records_late_ =
          fast_path->send_channel_ != nullptr && &function == &intercepted[kMPI_Send].function;
    }
  }

  template <size_t kWords>
  RANKSCOPE_INLINE static FastPath* Find(const CallPath& path,
                                         const std::array<uint64_t, kWords>& signature) {
    auto* fast_path = static_cast<FastPath*>(path.fast_path);
    if (__builtin_expect(fast_path == nullptr || !fast_path->Has(signature), false)) {
      fast_path = static_cast<FastPath*>(SlotFor(*this_thread, signature));
      if (fast_path == nullptr || !fast_path->Has(signature)) return nullptr;
      path.fast_path = fast_path;
    }
    const bool current =
        fast_path->removals_ == LoadAcquire(handle_removals) && fast_path->readability_.StillHolds();
    return current && IsRecording() ? fast_path : nullptr;
  }

  // Whether each buffer is one 4 or 8-byte word. Enter and Leave then call nothing, if told so.
  RANKSCOPE_INLINE bool in_words() const { return in_words_; }
  // Whether the last call was kept or had events. If so, in_words() is false, and Enter must not be called.
  RANKSCOPE_INLINE bool in_history() const { return in_history_; }

  // Does all that precedes the MPI call. False, with nothing done, if the call needs more.
  template <bool kInWords, bool kIsMessage>
  RANKSCOPE_INLINE bool Enter(Caller caller, Tags tags) {
    if (kIsMessage && !TakeTags(tags)) return false;
    if (send_.used && IsUnusual<kInWords>(send_)) return false;
    const Stamp stamp = NextStamp(kIsMessage);
    if (IsWanted(stamp, kIsMessage)) return false;
    Announce(caller, stamp, kIsMessage, kInWords && records_late_);
    if (send_.used && (!kInWords || !records_late_))
      CaptureRecent<kInWords>(send_, stamp, send_.buffer.size, call_.tag);
    return true;
  }

  // As Enter and Leave, for a call that may be kept or have events.
  bool EnterInHistory(Caller caller, Tags tags);
  int LeaveInHistory(int result, const MPI_Status* status);

  // Returns `result`.
  template <bool kInWords>
  RANKSCOPE_INLINE int Leave(int result, const MPI_Status* status) {
    if (kInWords && records_late_) {
      sent_.CountSent(send_channel_->sent);
      CaptureRecent<true>(send_, {current_->id, current_->begin, 0, current_->number, 0}, send_.buffer.size,
                          call_.tag);
    }
    if (__builtin_expect(!EndsAsUsual<kInWords>(result, status), false))
      return LeaveBySlowPath(result, status, 0, 0);
    const Stamp stamp = CountEnd();
    ++file_->header.thinned;
    if (receive_.used) {
      const auto [moved, tag] = CountArrival(stamp, status);
      CaptureRecent<kInWords>(receive_, stamp, moved, tag);
    }
    thread_->active_stack = 0;
    return MPI_SUCCESS;
  }

 private:
  static constexpr size_t kMaxWords = 10;  // Of MPI_Sendrecv.

  // The start of a format::Call, which differs from call to call.
  struct Stamp {
    uint64_t id, begin, end, number, sequence;
  };

  struct Arrival {
    uint64_t bytes;
    int32_t tag;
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

  template <size_t kWords>
  RANKSCOPE_INLINE bool Has(const std::array<uint64_t, kWords>& signature) const {
#pragma GCC unroll 16
    for (size_t index = 0; index < kWords; ++index) {
      if (signature_[index] != signature[index]) return false;
    }
    return true;
  }

  static FastPath* Prepare(void*& slot, const CallScope& scope, const Operation& operation);
  static Side SideOf(const Operation& operation, format::Direction direction);
  bool OpenCounters(Thread& thread);
  int LeaveBySlowPath(int result, const MPI_Status* status, uint64_t event, uint64_t capture_limit);

  RANKSCOPE_INLINE Stamp NextStamp(bool is_message) const {
    return {thread_->id_base | (file_->header.calls + 1), Ticks(), 0, site_->calls + 1,
            is_message ? 0 : *collectives_ + 1};
  }

  RANKSCOPE_INLINE bool IsWanted(const Stamp& stamp, bool is_message) const {
    return site_->sampler.Wants(stamp.begin, is_message ? stamp.number : stamp.sequence,
                                LoadAcquire(*watched_));
  }

  // Counts the call and makes it the thread's current one.
  RANKSCOPE_INLINE void Announce(Caller caller, const Stamp& stamp, bool is_message, bool records_late) {
    format::ThreadFile& file = *file_;
    const uint64_t ordinal = file.header.calls + 1;
    thread_->active_stack = caller.stack;
    site_->calls = stamp.number;
    current_ = &file.recent_calls[ordinal % format::kRecentCalls];
    Write(*current_, stamp);
    StoreRelease(file.header.calls, ordinal);
    PrefetchForWriting(file.recent_calls[(ordinal + 1) % format::kRecentCalls]);
    ++counter_->calls;
    StoreRelease(file.header.current_counter, counter_number_);
    if (!is_message) {
      *collectives_ = stamp.sequence;
      Channels::NoteCollective(*send_channel_, call_.peer, call_.site, stamp.sequence);
      sent_.CountCollective(stamp.sequence);
    } else if (send_channel_ != nullptr) {
      Channels::CountSent(*send_channel_, call_.tag, call_.site);
      if (!records_late) sent_.CountSent(send_channel_->sent);
    }
    file.header.wait_condition = wait_condition_;
    file.header.wait_condition.call = stamp.id;
  }

  template <bool kInWords>
  RANKSCOPE_INLINE bool EndsAsUsual(int result, const MPI_Status* status) {
    return result == MPI_SUCCESS && !IsUnusual<kInWords>(receive_) &&
           (status == nullptr || !receive_.used || ExpectsArrival(*status));
  }

  RANKSCOPE_INLINE Stamp CountEnd() const {
    format::ThreadHeader& header = file_->header;
    format::Call& call = *current_;
    const Stamp stamp{call.id, call.begin, Max(Ticks(), call.begin), call.number, call.sequence};
    counter_->ticks += stamp.end - stamp.begin;
    counter_->bytes_sent += send_.buffer.size;
    StoreRelease(header.current_counter, 0);
    StoreRelease(call.end, stamp.end);
    header.poll_counter = 0;
    return stamp;
  }

  RANKSCOPE_INLINE Arrival CountArrival(const Stamp& stamp, const MPI_Status* status) const {
    Arrival arrival{receive_.buffer.size, call_.tag};
    if (status != nullptr) {
      arrival = {Min(arrival.bytes, received_.bytes()), received_.tag()};
      Channels::CountReceived(*receive_channel_, arrival.tag);
      received_.CountReceived(receive_channel_->received);
      *latest_post_ = stamp.begin;
    }
    counter_->bytes_received += arrival.bytes;
    return arrival;
  }

  RANKSCOPE_INLINE bool TakeTags(Tags tags) {
    return (tags.send == tags_.send && tags.receive == tags_.receive) || ChangeTags(tags);
  }

  // False, with nothing changed, where a tag is or was a wildcard, is invalid, or has no channel yet.
  RANKSCOPE_INLINE bool ChangeTags(Tags tags) {
    const auto may_change = [](uint32_t before, uint32_t now) {
      return before == now || Max(before, now) <= static_cast<uint32_t>(library.largest_tag);
    };
    if (!may_change(tags_.send, tags.send) || !may_change(tags_.receive, tags.receive)) return false;
    if (send_channel_ != nullptr) {
      format::Channel* channel = thread_->channels.FindKnown(call_.communicator, call_.peer, tags.send);
      if (channel == nullptr) return false;
      send_channel_ = channel;
      sent_.SetTag(tags.send);
    }
    call_.tag = sends_ ? tags.send : RecordedTag(tags.receive);
    if (wait_condition_.source_tag != format::kNoTag) wait_condition_.source_tag = RecordedTag(tags.receive);
    tags_ = tags;
    return true;
  }

  // Prepares to count what has arrived. False if that needs the slow path.
  RANKSCOPE_INLINE bool ExpectsArrival(const MPI_Status& status) {
    const uint64_t bytes = ReceivedBytes(status);
    if (__builtin_expect(bytes == received_.bytes() && status.MPI_TAG == received_.tag(), true)) return true;
    // Empty messages have a row of their own.
    if (!receives_from_peer_ || (bytes == 0) != (receive_.buffer.size == 0)) return false;
    format::Channel* channel = thread_->channels.FindKnown(call_.communicator, call_.peer, status.MPI_TAG);
    if (channel == nullptr) return false;
    receive_channel_ = channel;
    latest_post_ = &thread_->message_rows.LatestPost(*channel);
    received_.SetBytes(bytes);
    received_.SetTag(status.MPI_TAG);
    return true;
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
    PrefetchForWriting(file_->recent_captures[(ordinal + 1) % format::kRecentCaptures]);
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
  uint64_t* latest_post_;  // Of that channel.
  format::Call* current_;
  uint32_t counter_number_;
  bool in_words_;
  bool in_history_;
  bool was_kept_;  // So the checks of a kept call that its arguments decide have been made.
  // An MPI_Send of one word returns at once. Its signature and bytes are recorded while the message travels.
  bool records_late_;
  bool sends_;
  bool receives_from_peer_;  // What arrives comes from the call's own peer.
  Tags tags_;                // As the program gave them.
  RowCounter sent_;          // Also of a collective.
  RowCounter received_;
  Side send_;
  Side receive_;
  format::Call call_;
  format::WaitCondition wait_condition_;
  uint64_t signature_[kMaxWords];
  Operation operation_;  // With references to its communicator and datatypes.
  // Of the current call, if it is in the history.
  uint64_t event_;
  uint64_t capture_limit_;
  Repeats repeats_;

  static_assert(offsetof(format::Call, site) == sizeof(Stamp));
};

}  // namespace rankscope::probe::mpi
