#include "probe/mpi/fast_path.h"

#include "probe/core/buffer_faults.h"
#include "probe/core/cuda.h"
#include "probe/mpi/argument_checks.h"
#include "probe/mpi/events.h"
#include "probe/mpi/message_screen.h"
#include "probe/mpi/numpy_arrays.h"
#include "probe/mpi/origin_buffers.h"
#include "probe/mpi/pending_buffers.h"
#include "probe/mpi/stages.h"
#include "probe/mpi/waits.h"
#include "probe/mpi/window_changes.h"

namespace rankscope::probe::mpi {
namespace {

bool IsGone(const Registered* object) { return object != nullptr && LoadAcquire(object->key) == 0; }

// The library touches all of a large buffer, so a fault between its ends would be the program's own.
bool IsReadableRun(Thread& thread, const Transfer& transfer) {
  if (!transfer.used) return true;
  if (IsGone(transfer.type) || !transfer.type->CanCapture() || !transfer.type->IsDense()) return false;
  const auto* bytes = static_cast<const uint8_t*>(transfer.address);
  return transfer.size == 0 ||
         (thread.CanRead(bytes, Min<uint64_t>(transfer.size, format::kRecentCaptureBytes)) &&
          thread.CanRead(bytes + transfer.size - 1, 1));
}

bool IsSmall(const Operation& operation) { return operation.largest_buffer() <= format::kRecentCaptureBytes; }

bool IsInHistory(const Operation& operation) {
  return !LoadAcquire(events_ended) || operation.capture_limit != 0;
}

bool CanRepeat(const CallScope& scope, const Operation& operation) {
  Thread& thread = scope.thread();
  if (IsSuspect(operation) || (IsInHistory(operation) && !IsSmall(operation))) return false;
  if (scope.kept() && MayHaveNumpyArrays(scope.site().id)) return false;
  if (operation.op != nullptr && operation.op->name == nullptr) return false;
  // An empty message may have no datatype.
  if (operation.receives && !operation.receive.used) return false;
  return !IsGone(operation.communicator) && IsReadableRun(thread, operation.send) &&
         IsReadableRun(thread, operation.receive);
}

// Whether the library itself must touch the buffers. If one has been unmapped, the rank then faults either
// way.
bool MovesHostData(const Operation& operation) {
  if (operation.communicator == nullptr || HasLoadedGpuDriver()) return false;
  if (operation.kind == Operation::kCollective) return operation.communicator->peers().size > 1;
  return (!operation.sends || operation.envelope.peer >= 0) &&
         (!operation.receives || operation.source != format::kNoPeer);
}

Readability ReadabilityOf(const Thread& thread, const Operation& operation) {
  Readability both{LoadAcquire(page_protections), 0};
  if (MovesHostData(operation)) return both;
  for (const Transfer* transfer : {&operation.send, &operation.receive}) {
    if (!transfer->used || transfer->size == 0) continue;
    const auto start = reinterpret_cast<uintptr_t>(transfer->address);
    both.least_heap_end =
        Max(both.least_heap_end, thread.pages.ReadabilityOf(start, transfer->size).least_heap_end);
  }
  return both;
}

bool IsInWords(const Operation& operation) {
  const auto is_word = [](const Transfer& transfer) { return !transfer.used || IsWordSize(transfer.size); };
  return is_word(operation.send) && is_word(operation.receive);
}

// The copy stands for no call yet.
Operation Retained(Operation operation) {
  operation.followed = false;
  operation.capture_limit = 0;
  Registry<Communicator>::Retain(operation.communicator);
  Registry<Datatype>::Retain(operation.send.type);
  Registry<Datatype>::Retain(operation.receive.type);
  return operation;
}

}  // namespace

FastPath::Side FastPath::SideOf(const Operation& operation, format::Direction direction) {
  const Transfer& transfer = operation.TransferFor(direction);
  if (!transfer.used) return {};
  return {transfer.Describe(direction, transfer.size, transfer.size),
          operation.op == nullptr ? nullptr : LanesToScreen(operation, direction), true};
}

FastPath* FastPath::Prepare(void*& slot, const CallScope& scope, const Operation& operation) {
  // Read first: a handle that is freed after this invalidates the fast path, and one freed before has no key.
  const uint64_t removals = LoadAcquire(handle_removals);
  Thread& thread = scope.thread();
  const Readability readability = ReadabilityOf(thread, operation);
  if (!readability.lasts() || !CanRepeat(scope, operation)) return nullptr;
  const bool is_message = operation.op == nullptr;
  if (is_message && !CanScreenOnFastPath(thread, scope.site().id, operation.send)) return nullptr;
  if (slot == nullptr) slot = Allocate<FastPath>();
  auto* fast_path = static_cast<FastPath*>(slot);
  if (fast_path == nullptr) return nullptr;
  fast_path->operation_.Release();
  fast_path->operation_ = Retained(operation);
  fast_path->removals_ = removals;
  fast_path->readability_ = readability;
  fast_path->thread_ = &thread;
  fast_path->file_ = thread.file;
  if (fast_path->site_ != nullptr) --fast_path->site_->fast_paths;
  fast_path->site_ = &scope.site();
  ++fast_path->site_->fast_paths;
  MarkChanged(*fast_path->site_);
  fast_path->watched_ = &process.state->watched[scope.site().id];
  fast_path->counter_ = &scope.counter();
  fast_path->counter_number_ = thread.file->header.current_counter;
  fast_path->current_ = &thread.NewestCall();
  fast_path->in_history_ = IsInHistory(operation);
  fast_path->in_words_ = IsInWords(operation) && !fast_path->in_history_;
  fast_path->was_kept_ = scope.kept();
  fast_path->send_ = SideOf(operation, format::Direction::kSend);
  if (is_message) fast_path->send_.lanes = LanesOfMessage(scope.site().id, operation.send);
  if (!is_message && ScreensInputLate(operation)) fast_path->send_.lanes = nullptr;
  fast_path->receive_ = SideOf(operation, format::Direction::kReceive);
  fast_path->call_ = scope.call();
  fast_path->call_.flags = 0;
  fast_path->wait_condition_ = WaitConditionOf(operation, 0);
  fast_path->repeats_.Reset({{sizeof(format::PatternRecord), format::RecordKind::kPattern, 0},
                             fast_path->call_,
                             fast_path->send_.buffer,
                             fast_path->receive_.buffer,
                             PostedEvent(scope.call(), operation, true),
                             scope.site().function->id,
                             0});
  return fast_path->OpenCounters(thread) ? fast_path : nullptr;
}

// Fails only once recording has stopped, after which no fast path is taken.
bool FastPath::OpenCounters(Thread& thread) {
  Communicator& communicator = *operation_.communicator;
  sends_ = operation_.sends;
  receives_from_peer_ = operation_.receives && call_.peer >= 0 && operation_.source == call_.peer;
  send_channel_ = nullptr;
  if (operation_.kind == Operation::kCollective) {
    collectives_ = &communicator.collectives;
    send_channel_ = &thread.channels.OfCollectives(call_.communicator);
    return sent_.OpenCollectives(thread, call_.site, operation_);
  }
  const auto open = [&](RowCounter& counter, format::RowKind kind, const Transfer& transfer) {
    return counter.OpenMessages(thread, kind, call_.site, communicator, call_.peer,
                                SignatureOfMessage(transfer, transfer.size));
  };
  if (sends_ && call_.peer >= 0) {
    send_channel_ = &thread.channels.Find(call_.communicator, call_.peer, call_.tag);
    if (!open(sent_, format::RowKind::kSent, operation_.send)) return false;
    sent_.SetBytes(operation_.send.size);
    sent_.SetTag(call_.tag);
  }
  received_.Forget();
  return !receives_from_peer_ || open(received_, format::RowKind::kReceived, operation_.receive);
}

bool FastPath::EnterInHistory(Caller caller, Tags tags) {
  const bool is_message = operation_.kind != Operation::kCollective;
  if (!IsSmall(operation_) || LoadAcquire(watched_windows) != 0 || (operation_.receives && MayFollowProbe()))
    return false;
  thread_->pages.BeginCall();
  for (const Side* side : {&send_, &receive_}) {
    if (side->buffer.size > 0 && !thread_->CanRead(side->bytes(), side->buffer.size)) return false;
  }
  if ((is_message && !TakeTags(tags)) || IsUnusual<false>(send_)) return false;
  const Stamp stamp = NextStamp(is_message);
  const bool is_kept = IsWanted(stamp, is_message);
  // A kept call is compared with the buffers that are in use.
  if (is_kept && (!was_kept_ || HasKeptPendingBuffers() || LoadAcquire(open_origin_buffers) != 0))
    return false;

  Announce(caller, stamp, is_message, false);
  uint16_t parts = 0;
  capture_limit_ = 0;
  if (is_kept) {
    current_->flags = format::kKept;
    capture_limit_ = site_->sampler.Admit(stamp.begin, operation_.largest_buffer(), LoadAcquire(*watched_));
    parts = format::kPartKept | (send_.used || receive_.used ? format::kPartCount : 0) |
            (send_.used ? format::kPartBuffer : 0);
    // The same address may by now be that of a smaller block.
    if (send_.buffer.size > 0 && !operation_.send.in_place)
      CheckHeapBlock(*thread_, call_.site, BufferRole::kSend, send_.buffer.address, send_.buffer.size);
    if (receive_.buffer.size > 0)
      CheckHeapBlock(*thread_, call_.site, BufferRole::kReceive, receive_.buffer.address,
                     receive_.buffer.size);
  } else if (send_.used) {
    CaptureRecent<false>(send_, stamp, send_.buffer.size, call_.tag);
  }
  const std::optional<uint64_t> event = NumberEvent(*thread_, *current_, operation_);
  event_ = event.value_or(0);
  if (event) parts |= format::kPartEvent;
  if (parts != 0) {
    repeats_.KeepEntry(*site_, *current_, event_, wait_condition_.source_tag, parts);
  } else if (LoadAcquire(events_ended)) {
    in_history_ = false;
    in_words_ = IsInWords(operation_);
  }
  return true;
}

int FastPath::LeaveInHistory(int result, const MPI_Status* status) {
  if (!EndsAsUsual<false>(result, status)) return LeaveBySlowPath(result, status, event_, capture_limit_);
  const Stamp stamp = CountEnd();
  const auto [moved, tag] =
      receive_.used ? CountArrival(stamp, status) : Arrival{0, wait_condition_.source_tag};
  uint16_t parts = event_ != 0 && IsInOrder(*thread_) ? format::kPartEvent : 0;
  if (capture_limit_ != 0) {
    parts |= format::kPartKept | (receive_.used ? format::kPartBuffer : 0);
  } else {
    ++file_->header.thinned;
    if (receive_.used) CaptureRecent<false>(receive_, stamp, moved, tag);
  }
  if (parts != 0) repeats_.KeepExit(*current_, tag, moved, parts);
  CheckDataBreakpoints();
  thread_->active_stack = 0;
  return MPI_SUCCESS;
}

int FastPath::LeaveBySlowPath(int result, const MPI_Status* status, uint64_t event, uint64_t capture_limit) {
  CallScope scope(*thread_, *site_, *current_, *counter_);
  thread_->pages.BeginCall();
  Operation operation = Retained(operation_);
  operation.envelope.sequence = current_->sequence;
  operation.envelope.tag = call_.tag;
  operation.event = event;
  operation.followed = event != 0;
  operation.capture_limit = capture_limit;
  operation.source_tag = wait_condition_.source_tag;
  return LeaveBlocking(scope, operation, result, status);
}

}  // namespace rankscope::probe::mpi
