#include "probe/mpi/message_totals.h"

#include "probe/core/metadata.h"

namespace rankscope::probe::mpi {
namespace {

// What a collective's buffers must have in common with those of the other ranks.
struct Share {
  uint32_t datatype;
  uint64_t bytes;  // The type signatures agree at least this far.
  int64_t amount;  // As in a RecentMessage.
};

bool IsDivided(const Transfer& transfer) { return transfer.used && transfer.division.peers != nullptr; }

bool HasCounts(const Transfer& transfer) { return IsDivided(transfer) && transfer.division.counts; }

uint64_t BytesOfPart(const Transfer& transfer) {
  return transfer.type == nullptr ? 0 : transfer.count * transfer.type->size;
}

// The two groups of an intercommunicator, and neighbours, may each have their own arguments.
bool IsComparable(const Operation& operation) {
  return !operation.communicator->inter && !operation.among_neighbours;
}

Share ShareOf(const Operation& operation) {
  if (!IsComparable(operation)) return {};
  const Transfer& send = operation.send;
  const Transfer& receive = operation.receive;
  if (HasCounts(send) && HasCounts(receive)) return {0, 0, static_cast<int64_t>(send.size - receive.size)};
  const bool by_receive = IsDivided(receive) || !send.used;
  const Transfer& whole = by_receive ? receive : send;
  if (!HasCounts(whole)) {
    const uint64_t bytes = BytesOfPart(whole);
    return {SignatureOfMessage(whole, bytes), bytes, static_cast<int64_t>(bytes)};
  }
  // A rank's own part is in the root's buffer, or else in that of every rank.
  const uint64_t copies = operation.envelope.peer >= 0 ? 1 : operation.communicator->members.size;
  const uint64_t own = (by_receive ? send : receive).size;
  return {SignatureOfMessage(whole, whole.size), 1, static_cast<int64_t>(copies * own - whole.size)};
}

// The RowFlags for how the rank's own two buffers differ.
uint32_t UnevennessOf(const Operation& operation) {
  const Transfer& send = operation.send;
  const Transfer& receive = operation.receive;
  if (send.type == nullptr || receive.type == nullptr || !IsComparable(operation)) return 0;
  if (!HasCounts(send) && !HasCounts(receive) && BytesOfPart(send) != BytesOfPart(receive))
    return format::kUnevenAmounts;
  return send.type->SignatureId() == receive.type->SignatureId() ? uint32_t{0} : format::kUnevenTypes;
}

// MPICH puts more than the class into an error code.
bool IsTruncation(int error) { return (error & 0x7f) == MPI_ERR_TRUNCATE; }

}  // namespace

format::MessageRow* RowCounter::AddRow(MessageRows& rows, uint64_t key, Subject subject,
                                       uint32_t communicator) {
  return rows.Add(key, {0, 0, 0, 0, UINT64_MAX, 0, INT32_MAX, 0, subject.site, subject.datatype, communicator,
                        subject.peer, 0, subject.kind, subject.op});
}

bool RowCounter::OpenCollectives(Thread& thread, uint32_t site, const Operation& operation) {
  const Communicator& communicator = *operation.communicator;
  const Share share = ShareOf(operation);
  const int32_t root = IsComparable(operation) ? operation.envelope.peer : format::kNoPeer;
  const uint16_t op = operation.envelope.op;
  // A program may make an operator for each call.
  const uint16_t op_key = operation.op != nullptr && operation.op->name == nullptr ? UINT16_MAX : op;
  if (!Open(thread, {format::RowKind::kCollective, site, share.datatype, root, op, op_key},
            communicator.membership, communicator))
    return false;
  const auto unknown = [](const Transfer& transfer) { return transfer.used && transfer.type == nullptr; };
  if (unknown(operation.send) || unknown(operation.receive)) row_->flags |= format::kUnknownAmount;
  SetBytes(share.bytes);
  message_.amount = share.amount;
  message_.tag = 0;
  message_.hash = 0;
  return true;
}

void CountCollective(CallScope& scope, const Operation& operation) {
  RowCounter counter;
  if (!counter.OpenCollectives(scope.thread(), scope.site().id, operation)) return;
  counter.CountCollective(operation.envelope.sequence);
  const uint32_t unevenness = UnevennessOf(operation) & ~counter.row().flags;
  if (unevenness == 0) return;
  counter.row().flags |= unevenness;
  scope.Keep(operation.largest_buffer());
}

void NoteUncounted(format::RowKind kind) {
  static bool noted[2];
  const bool sent = kind == format::RowKind::kSent;
  if (!__atomic_exchange_n(&noted[sent ? 1 : 0], true, __ATOMIC_RELAXED))
    MetadataRecord(sent ? "message.uncounted.sent" : "message.uncounted.received").Write();
}

void NoteFailedReceive(Thread& thread, const format::Call& call, const format::WaitCondition& receive,
                       int error, const Operation* operation, const MPI_Status* status) {
  static bool noted[format::kMaxSites];
  if ((receive.flags & format::kReceives) == 0) return;
  NoteUncounted(format::RowKind::kReceived);
  if (!IsTruncation(error) || receive.detail == 0 ||
      __atomic_exchange_n(&noted[call.site], true, __ATOMIC_RELAXED))
    return;
  int32_t source = receive.source;
  int32_t tag = receive.source_tag;
  uint64_t bytes = 0;
  if (operation != nullptr && status != nullptr && operation->kind == Operation::kPointToPoint) {
    if (source < 0) source = operation->WorldRankOf(status->MPI_SOURCE);
    if (tag < 0) tag = status->MPI_TAG;
    // Open MPI says how long the message was.
    if (ReceivedBytes(*status) >= receive.detail) bytes = ReceivedBytes(*status);
  }
  uint64_t number = operation == nullptr ? 0 : operation->probed_number;
  if (number == 0 && source >= 0 && tag >= 0)
    number = thread.channels.Find(call.communicator, source, tag).received + 1;
  MetadataRecord("message.truncated")
      .Number("site", call.site)
      .Number("communicator", call.communicator)
      .Number("source", source)
      .Number("tag", tag)
      .Number("number", static_cast<int64_t>(number))
      .Number("bytes", static_cast<int64_t>(bytes))
      .Number("room", receive.detail - 1)
      .Number("datatype", receive.flags >> format::kWaitDatatypeShift)
      .Write();
}

}  // namespace rankscope::probe::mpi
