#pragma once

// Counts every message and collective by its type signature, as format/message_totals.h describes.

#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

// Counts in one row. A fast path keeps one, and describes a message anew only when its tag or size changes.
class RowCounter {
 public:
  RowCounter() = default;

  // `datatype` is a SignatureId. These two are false once recording has stopped.
  RANKSCOPE_INLINE bool OpenMessages(Thread& thread, format::RowKind kind, uint32_t site,
                                     const Communicator& communicator, int32_t peer, uint32_t datatype) {
    return Open(thread, {kind, site, datatype, peer, 0, 0}, 0, communicator);
  }
  bool OpenCollectives(Thread& thread, uint32_t site, const Operation& operation);

  RANKSCOPE_INLINE format::MessageRow& row() const { return *row_; }
  RANKSCOPE_INLINE int32_t tag() const { return message_.tag; }
  RANKSCOPE_INLINE uint64_t bytes() const { return message_.amount; }

  // No message has this size.
  void Forget() { message_.amount = -1; }

  RANKSCOPE_INLINE void SetBytes(uint64_t bytes) {
    row_->least_bytes = Min(row_->least_bytes, bytes);
    row_->most_bytes = Max(row_->most_bytes, bytes);
    message_.amount = static_cast<int64_t>(bytes);
  }

  // Call it after SetBytes.
  RANKSCOPE_INLINE void SetTag(int32_t tag) {
    row_->least_tag = Min(row_->least_tag, tag);
    row_->most_tag = Max(row_->most_tag, tag);
    message_.tag = tag;
    message_.hash = HashOf(bytes() * kGoldenRatio + static_cast<uint32_t>(tag));
  }

  // `number` is the message's on its channel.
  RANKSCOPE_INLINE void CountReceived(uint64_t number) const { Add(message_.hash, WeightOf(number)); }

  RANKSCOPE_INLINE void CountSent(uint64_t number) const {
    Add(message_.hash, WeightOf(number));
    Remember(number, message_.hash);
  }

  RANKSCOPE_INLINE void CountCollective(uint64_t sequence) const {
    const uint32_t hash = HashOf(sequence);
    Add(hash, message_.amount);
    row_->amounts += message_.amount;
    Remember(sequence, hash);
  }

 private:
  struct Subject {
    format::RowKind kind;
    uint32_t site;
    uint32_t datatype;
    int32_t peer;
    uint16_t op;
    uint16_t op_key;
  };

  RANKSCOPE_INLINE bool Open(Thread& thread, const Subject& subject, uint64_t membership,
                             const Communicator& communicator) {
    const uint64_t what = uint64_t{subject.datatype} << 33 | uint64_t{subject.op_key} << 17 |
                          subject.site << 2 | static_cast<uint32_t>(subject.kind);
    const uint64_t key = (what * kGoldenRatio ^ (membership + subject.peer) * kMultiplier) | 1;
    MessageRows& rows = thread.message_rows;
    row_ = rows.Find(key);
    if (row_ == nullptr) row_ = AddRow(rows, key, subject, communicator.metadata_id);
    if (row_ == nullptr) return false;
    if (row_->communicator != communicator.metadata_id) row_->flags |= format::kManyCommunicators;
    file_ = rows.file();
    identity_ = communicator.identity;
    message_.row = row_ - rows.rows();
    message_.communicator = communicator.metadata_id;
    return true;
  }

  __attribute__((cold)) static format::MessageRow* AddRow(MessageRows& rows, uint64_t key, Subject subject,
                                                          uint32_t communicator);

  // Odd, so that no weight is lost in a product.
  RANKSCOPE_INLINE uint32_t HashOf(uint64_t value) const {
    const uint64_t mixed = (identity_ + value) * kMultiplier;
    return (mixed ^ mixed >> 32) * kMultiplier >> 32 | 1;
  }

  RANKSCOPE_INLINE static uint32_t WeightOf(uint64_t number) {
    const uint32_t product = static_cast<uint32_t>(number) * format::kWeightFactor;
    return product ^ product >> format::kWeightShift;
  }

  RANKSCOPE_INLINE void Add(uint32_t hash, uint64_t weight) const {
    ++row_->count;
    row_->hashes += hash;
    row_->weighted += hash * static_cast<uint32_t>(weight);
  }

  RANKSCOPE_INLINE void Remember(uint64_t number, uint32_t hash) const {
    const uint64_t position = file_->messages;
    format::RecentMessage& recent = file_->recent[position % format::kRecentMessages];
    recent = message_;
    recent.number = number;
    recent.hash = hash;
    StoreRelease(file_->messages, position + 1);
    PrefetchForWriting(file_->recent[(position + 2) % format::kRecentMessages]);
  }

  static constexpr uint64_t kMultiplier = 0xbf58476d1ce4e5b9;

  format::MessageRow* row_;
  format::MessagesFile* file_;
  uint64_t identity_;
  format::RecentMessage message_;
};

// An empty message fits any datatype.
RANKSCOPE_INLINE uint32_t SignatureOfMessage(const Transfer& transfer, uint64_t bytes) {
  return bytes == 0 || transfer.type == nullptr ? 0 : transfer.type->SignatureId();
}

// `number` is the message's on its channel.
RANKSCOPE_INLINE void CountSentSignature(Thread& thread, const format::Call& call, const Operation& operation,
                                         uint64_t number) {
  const Transfer& send = operation.send;
  RowCounter counter;
  if (!counter.OpenMessages(thread, format::RowKind::kSent, call.site, *operation.communicator, call.peer,
                            SignatureOfMessage(send, send.size)))
    return;
  if (send.used && send.type == nullptr) counter.row().flags |= format::kUnknownAmount;
  counter.SetBytes(send.size);
  counter.SetTag(call.tag);
  counter.CountSent(number);
}

// `call` posted the receive.
RANKSCOPE_INLINE void CountReceivedSignature(Thread& thread, const format::Call& call,
                                             const Operation& operation, const MPI_Status& status,
                                             uint64_t number, bool in_order) {
  const uint64_t bytes = ReceivedBytes(status);
  RowCounter counter;
  if (!counter.OpenMessages(thread, format::RowKind::kReceived, call.site, *operation.communicator,
                            operation.WorldRankOf(status.MPI_SOURCE),
                            SignatureOfMessage(operation.receive, bytes)))
    return;
  if (!in_order) counter.row().flags |= format::kOutOfOrder;
  counter.SetBytes(bytes);
  counter.SetTag(status.MPI_TAG);
  counter.CountReceived(number);
}

// For a measured collective on a known communicator. Keeps the call if its own two buffers may not match.
void CountCollective(CallScope& scope, const Operation& operation);

// Tells the host, once, that some message of this kind may be in no row.
__attribute__((cold)) void NoteUncounted(format::RowKind kind);

// Records the receive if `error` says that its message was too long. `status` may be null.
__attribute__((cold)) void NoteFailedReceive(Thread& thread, const format::Call& call,
                                             const format::WaitCondition& receive, int error,
                                             const Operation* operation, const MPI_Status* status);

}  // namespace rankscope::probe::mpi
