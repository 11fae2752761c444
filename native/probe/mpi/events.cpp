#include "probe/mpi/events.h"

#include "probe/core/metadata.h"
#include "probe/mpi/message_totals.h"

namespace rankscope::probe::mpi {

using format::EndReason;
using format::EventKind;
using format::EventRecord;

bool events_ended;

namespace {

// A process may post 500 operations a second, and 8,192 more in a burst.
constexpr uint64_t kMillisecondsPerEvent = 2;
constexpr uint64_t kBurstEvents = 8192;
constexpr uint64_t kBlocksPerEvent = 16;

uint64_t operations;
uint64_t paid_until;
const Thread* only_thread;
int matched_messages;

// What the latest probe from any source has found.
struct Probed {
  uint32_t site;
  uint32_t communicator;
  int32_t source;
  int32_t tag;
  bool any_tag;
};
Probed probed;

EventRecord NewEvent(EventKind kind, uint64_t operation, uint32_t site) {
  return {{sizeof(EventRecord), format::RecordKind::kEvent, 0},
          operation,
          0,
          site,
          0,
          kind,
          0,
          0,
          {},
          {},
          0,
          0,
          0};
}

void Keep(const EventRecord& event) { KeepRecord(event.header); }

bool IsWithinRateLimit(uint64_t now, uint64_t blocks) {
  if (process.full_capture) return true;
  const uint64_t price = kMillisecondsPerEvent * process.ticks_per_millisecond;
  paid_until = Max(paid_until, now) + price * (1 + blocks / kBlocksPerEvent);
  if (paid_until - now > price * kBurstEvents) EndEvents(EndReason::kBusy);
  return !LoadAcquire(events_ended);
}

uint32_t BlocksOf(const Transfer& transfer) {
  return transfer.used && transfer.parts != nullptr && transfer.division.counts
             ? transfer.division.peers->size
             : 0;
}

format::EventSide SideOf(const Transfer& transfer, int32_t peer, int32_t tag) {
  const bool known = transfer.used && transfer.CanCapture();
  return {known ? static_cast<uint64_t>(transfer.count) : 0, known ? transfer.type->metadata_id : 0, peer,
          tag, known ? BlocksOf(transfer) : 0};
}

// The host looks for races only where there is a wildcard, and an exchange's totals do not show one.
void NoteExchangeWithAnySource() {
  static bool noted;
  if (!__atomic_exchange_n(&noted, true, __ATOMIC_RELAXED)) MetadataRecord("message.any-source").Write();
}

void MarkIfProbed(EventRecord& event) {
  const format::EventSide& receive = event.receive;
  if (probed.site == 0 || probed.communicator != event.communicator || probed.source != receive.peer ||
      (probed.tag != receive.tag && receive.tag != format::kAnyTag))
    return;
  event.flags |= format::kEventProbed;
  if (probed.any_tag) event.flags |= format::kEventProbedAnyTag;
  event.sequence = probed.site;
  probed.site = 0;
}

void KeepWithBlocks(EventRecord event, const Operation& operation) {
  event.header.blocks = event.send.blocks + event.receive.blocks;
  if (event.header.blocks == 0) return Keep(event);
  event.header.size += event.header.blocks * sizeof(format::Block);
  auto* record = static_cast<EventRecord*>(AllocateBytes(1, event.header.size));
  if (record == nullptr) return;
  *record = event;
  auto* block = reinterpret_cast<format::Block*>(record + 1);
  const auto add = [&block](const Part* parts, uint32_t count) {
    for (const Part* part = parts; part != parts + count; ++part) {
      *block++ = {part->displacement, static_cast<uint64_t>(part->count), part->type->metadata_id,
                  part->peer};
    }
  };
  add(operation.send.parts, event.send.blocks);
  add(operation.receive.parts, event.receive.blocks);
  Keep(*record);
  free(record);
}

}  // namespace

void EndEvents(EndReason reason) {
  if (reason == EndReason::kCallback || reason == EndReason::kUnfollowed) {
    NoteUncounted(format::RowKind::kSent);
    NoteUncounted(format::RowKind::kReceived);
  }
  if (!IsRecording() || LoadAcquire(events_ended) ||
      __atomic_exchange_n(&events_ended, true, __ATOMIC_ACQ_REL))
    return;
  Keep(NewEvent(EventKind::kEnd, static_cast<uint64_t>(reason), 0));
}

// The order of calls from concurrent threads is unknown, so a second thread ends the events.
bool IsInOrder(const Thread& thread) {
  const Thread* first = nullptr;
  if (library.threads_overlap &&
      !__atomic_compare_exchange_n(&only_thread, &first, &thread, false, __ATOMIC_RELAXED,
                                   __ATOMIC_RELAXED) &&
      first != &thread) {
    EndEvents(EndReason::kThreads);
  }
  return !LoadAcquire(events_ended);
}

std::optional<uint64_t> NumberEvent(const Thread& thread, const format::Call& call, Operation& operation) {
  const bool collective = operation.kind == Operation::kCollective;
  // Partitioned messages match only each other.
  if (call.communicator == 0 || operation.kind == Operation::kPartitioned) return {};
  // A call after MPI_Finalize has its own finding, and no partner to miss.
  if (!library.usable) return {};
  if (!collective && (LoadAcquire(events_ended) || !(operation.sends || operation.receives))) return {};
  if (operation.receives && LoadAcquire(matched_messages) > 0) EndEvents(EndReason::kMatchedProbes);
  if (operation.send.division.peers != nullptr || operation.receive.division.peers != nullptr)
    operation.PrepareCapture();
  if (IsInOrder(thread) &&
      IsWithinRateLimit(call.begin, BlocksOf(operation.send) + BlocksOf(operation.receive)))
    return ++operations;
  if (collective && (call.flags & format::kKept) != 0) return 0;
  return {};
}

EventRecord PostedEvent(const format::Call& call, const Operation& operation, bool blocks) {
  const bool collective = operation.kind == Operation::kCollective;
  EventRecord event = NewEvent(collective ? EventKind::kCollective : EventKind::kMessage, 0, call.site);
  event.call = call.id;
  event.begin = call.begin;
  event.sequence = call.sequence;
  event.communicator = call.communicator;
  event.op = call.op;
  if (collective ? operation.send.used : operation.sends) event.flags |= format::kEventSends;
  if (collective ? operation.receive.used : operation.receives) event.flags |= format::kEventReceives;
  if (blocks) event.flags |= format::kEventBlocks;
  event.flags |= uint32_t{operation.send.array} << format::kSendArrayShift;
  event.flags |= uint32_t{operation.receive.array} << format::kReceiveArrayShift;
  event.send = SideOf(operation.send, call.peer, call.tag);
  event.receive = SideOf(operation.receive, operation.source, operation.source_tag);
  return event;
}

bool MayFollowProbe() { return probed.site != 0; }

uint64_t PostEvent(Thread& thread, const format::Call& call, Operation& operation, bool blocks) {
  const std::optional<uint64_t> number = NumberEvent(thread, call, operation);
  if (!number) return 0;
  operation.PrepareCapture();
  EventRecord event = PostedEvent(call, operation, blocks);
  event.operation = *number;
  if (operation.receives) MarkIfProbed(event);
  if (operation.sends && operation.source == format::kAnyPeer) NoteExchangeWithAnySource();
  KeepWithBlocks(event, operation);
  return event.operation;
}

void NoteMatchingProbe(const Thread& thread) { IsInOrder(thread); }

uint64_t PostBareCollective(const CallScope& scope, bool blocks) {
  Operation operation;
  operation.kind = Operation::kCollective;
  return PostEvent(scope.thread(), scope.call(), operation, blocks);
}

void CompleteEvent(Thread& thread, const Operation& operation, const MPI_Status* status) {
  if (!IsInOrder(thread)) return;
  const format::ThreadFile& file = *thread.file;
  const format::Call& call = file.recent_calls[file.header.calls % format::kRecentCalls];
  const bool has_status = status != nullptr && operation.kind == Operation::kPointToPoint;
  const bool cancelled = has_status && WasCancelled(*status);
  EventRecord event =
      NewEvent(cancelled ? EventKind::kCancelled : EventKind::kCompleted, operation.event, call.site);
  event.call = call.id;
  event.begin = call.begin;
  event.end = Max(call.begin, call.end);
  event.send.count = operation.send.size;
  if (operation.cancel_asked) event.flags |= format::kEventCancelAsked;
  if (operation.kind == Operation::kWithoutStatus) {
    event.flags |= format::kEventUnmeasured;
  } else {
    event.receive.count = operation.receive.size;
  }
  event.receive.peer = operation.source;
  event.receive.tag = operation.source_tag;
  if (has_status && operation.receives && !cancelled) {
    event.receive.peer = operation.WorldRankOf(status->MPI_SOURCE);
    event.receive.tag = status->MPI_TAG;
    event.receive.count = ReceivedBytes(*status);
  }
  Keep(event);
}

void AbandonEvent(const Operation& operation) {
  if (IsRecording() && !LoadAcquire(events_ended)) Keep(NewEvent(EventKind::kAbandoned, operation.event, 0));
}

void PostFinalize(const CallScope& scope) {
  if (!LoadAcquire(events_ended)) Keep(NewEvent(EventKind::kFinalize, 0, scope.site().id));
}

void NoteProbed(const CallScope& scope, const Operation& probe, const MPI_Status& status) {
  if (probe.source != format::kAnyPeer || !IsInOrder(scope.thread())) return;
  probed = {scope.site().id, probe.envelope.communicator, probe.WorldRankOf(status.MPI_SOURCE),
            status.MPI_TAG, probe.source_tag == format::kAnyTag};
}

void CountMatchedMessages(int change) { __atomic_add_fetch(&matched_messages, change, __ATOMIC_RELAXED); }

}  // namespace rankscope::probe::mpi
