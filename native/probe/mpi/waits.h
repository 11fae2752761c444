#pragma once

// What the host needs in order to tell who waits for whom, and whether anything is still under way.

#include "probe/mpi/message_totals.h"

namespace rankscope::probe::mpi {

// Partitioned transfers match each other at set-up, not message by message.
RANKSCOPE_INLINE bool SendsMessage(const Operation& operation) {
  return operation.sends && operation.kind != Operation::kPartitioned;
}

RANKSCOPE_INLINE bool ReceivesMessage(const Operation& operation) {
  return operation.source != format::kNoPeer && operation.kind != Operation::kPartitioned;
}

// An empty one is not counted, since a library need not wait for its partitions.
RANKSCOPE_INLINE bool SendsPartitions(const Operation& operation) {
  return operation.kind == Operation::kPartitioned && operation.envelope.peer >= 0 && operation.send.size > 0;
}

RANKSCOPE_INLINE format::WaitCondition WaitConditionOf(const Operation& operation, uint64_t call_id) {
  const bool user_operator = operation.op != nullptr && operation.op->name == nullptr;
  const auto unmeasured = [](const Transfer& transfer) { return transfer.used && transfer.type == nullptr; };
  const bool unbounded = user_operator || unmeasured(operation.send) || unmeasured(operation.receive);
  uint32_t flags = SendsMessage(operation) ? format::kSends : uint32_t{0};
  if (ReceivesMessage(operation)) flags |= format::kReceives;
  const Transfer& receive = operation.receive;
  uint32_t room = 0;
  if (operation.receives && ReceivesMessage(operation) && !unmeasured(receive) && receive.size < UINT32_MAX) {
    room = receive.size + 1;
  }
  if (operation.receives) flags |= SignatureOfMessage(receive, receive.size) << format::kWaitDatatypeShift;
  return {call_id,
          unbounded ? UINT64_MAX : operation.largest_buffer(),
          operation.source,
          operation.source_tag,
          flags,
          room};
}

// Call it before the library can have sent the message.
RANKSCOPE_INLINE void CountSentMessage(Thread& thread, const format::Call& call, const Operation& operation) {
  if (!SendsMessage(operation) || call.peer < 0) return;
  format::Channel& channel = thread.channels.Find(call.communicator, call.peer, call.tag);
  Channels::CountSent(channel, call.tag, call.site);
  CountSentSignature(thread, call, operation, channel.sent);
}

RANKSCOPE_INLINE void NoteWaitCondition(const CallScope& scope, const Operation& operation) {
  CountSentMessage(scope.thread(), scope.call(), operation);
  scope.thread().file->header.wait_condition = WaitConditionOf(operation, scope.call().id);
}

// Without a status, the message was the one asked for. If that is not one message it stays uncounted, and so
// is taken to be still under way. `call` posted the receive, or is a matched probe.
RANKSCOPE_INLINE void CountReceivedMessage(Thread& thread, const format::Call& call,
                                           const Operation& operation, const MPI_Status* status) {
  if (!ReceivesMessage(operation)) return;
  int32_t source = operation.source;
  int32_t tag = operation.source_tag;
  const bool has_status = status != nullptr && operation.kind == Operation::kPointToPoint;
  if (has_status) {
    // MPICH's probes leave that bit of a status as it was.
    if (operation.receives && WasCancelled(*status)) return;
    source = operation.WorldRankOf(status->MPI_SOURCE);
    tag = status->MPI_TAG;
  }
  if (source < 0 || tag < 0) return;
  uint64_t number = operation.probed_number;
  bool in_order = true;
  if (number == 0) {
    format::Channel& channel = thread.channels.Find(operation.envelope.communicator, source, tag);
    Channels::CountReceived(channel, tag);
    number = channel.received;
    uint64_t& latest_post = thread.message_rows.LatestPost(channel);
    in_order = latest_post <= call.begin;
    if (in_order) latest_post = call.begin;
  }
  if (has_status && operation.receives)
    CountReceivedSignature(thread, call, operation, *status, number, in_order);
}

inline void CountReceivedPartitions(Thread& thread, const Operation& operation) {
  if (operation.source < 0 || operation.source_tag < 0 || operation.receive.size == 0) return;
  thread.channels.CountReceived(operation.envelope.communicator, format::kPartitionedRows - operation.source,
                                operation.source_tag);
}

// Call it before the library starts the collective.
inline void CountPersistentStart(Thread& thread, const format::Call& call) {
  const auto set_up =
      static_cast<int32_t>(call.sequence % format::kPersistentSequences >> format::kStartBits);
  format::Channel& row = thread.channels.Find(call.communicator, format::kPersistentRow, set_up);
  if (call.sequence > row.sent) Channels::NoteCollective(row, call.peer, call.site, call.sequence);
}

// Tells the MPI library's own threads from the program's: they are those that appear during MPI_Init.
class LibraryThreadFinder {
 public:
  LibraryThreadFinder();
  ~LibraryThreadFinder() { before_.Clear(); }
  LibraryThreadFinder(const LibraryThreadFinder&) = delete;
  LibraryThreadFinder& operator=(const LibraryThreadFinder&) = delete;

  void Report() const;

 private:
  Map<bool> before_;
};

}  // namespace rankscope::probe::mpi
