#pragma once

#include "probe/core/call_scope.h"
#include "probe/mpi/operators.h"
#include "probe/mpi/transfer.h"

namespace rankscope::probe::mpi {

struct Operation;
struct PendingBuffers;

// For an operation that the checks follow and whose end will not be seen.
void Abandon(const Operation& operation);

// Ends the checks of its buffers, and compares nothing. See pending_buffers.h.
void ForgetPendingBuffers(const Operation& operation);

// What one communication call asks for, whether it blocks, starts a request or sets up a persistent one.
struct Operation {
  enum Kind : uint8_t {
    kPointToPoint,
    kCollective,
    // Its receive has no usable status, so how much arrives is not known.
    kWithoutStatus,
    // All that was posted arrives, and the program fills the send buffer only after the start.
    kPartitioned,
    // Its status has only a size, and its buffer is not kept.
    kFileRead,
    kFileWrite,
  };

  // The first argument that is, or may be, invalid.
  enum SuspectArgument : uint8_t {
    kNone,
    kCommunicator,
    kDestination,
    kSource,
    kRoot,
    kTag,
    kOperator,
    kTopology
  };

  Kind kind = kPointToPoint;
  SuspectArgument suspect = kNone;
  bool sends = false;  // A message, even an empty one.
  bool receives = false;
  bool among_neighbours = false;
  bool cancel_asked = false;
  bool input_is_in_result =
      false;              // A reduction whose result on this rank takes in all of this rank's input.
  bool followed = false;  // If false, `event` is not set.
  int64_t suspect_value;
  uint64_t event;
  mutable PendingBuffers* pending = nullptr;
  Communicator* communicator = nullptr;
  const Operator* op = nullptr;
  MPI_Op op_handle;
  Envelope envelope;
  int32_t source = format::kNoPeer;  // Of the receive, which in an exchange is not the envelope's peer.
  int32_t source_tag = format::kNoTag;
  uint64_t probed_number = 0;  // A matched probe has counted its message on the channel, as this one.
  int partitions;              // Of a partitioned send.
  uint64_t capture_limit = 0;  // 0 while its buffers are not being kept.
  Transfer send;
  Transfer receive;

  // Null for a communicator that the probe did not see created, or an invalid one.
  RANKSCOPE_INLINE Communicator* On(MPI_Comm handle) {
    communicator = communicators.Retain(communicators.Find(KeyOf(handle)));
    if (communicator == nullptr) {
      MarkSuspect(kCommunicator, static_cast<int64_t>(KeyOf(handle)));
    } else {
      envelope.communicator = communicator->metadata_id;
    }
    return communicator;
  }

  RANKSCOPE_INLINE void MarkSuspect(SuspectArgument argument, int64_t value) {
    if (suspect != kNone) return;
    suspect = argument;
    suspect_value = value;
  }

  // `role` is kDestination or kSource, which may be a wildcard.
  RANKSCOPE_INLINE void CheckEnvelope(SuspectArgument role, int peer, int tag) {
    if (communicator == nullptr || peer == MPI_PROC_NULL) return;
    const bool exists = static_cast<unsigned>(peer) < static_cast<unsigned>(communicator->peers().size);
    if (!exists && (role != kSource || peer != MPI_ANY_SOURCE)) MarkSuspect(role, peer);
    const bool in_range = static_cast<unsigned>(tag) <= static_cast<unsigned>(library.largest_tag);
    if (!in_range && (role != kSource || tag != MPI_ANY_TAG)) MarkSuspect(kTag, tag);
  }

  RANKSCOPE_INLINE Communicator* Collective(MPI_Comm handle) {
    kind = kCollective;
    if (On(handle) != nullptr) envelope.sequence = ++communicator->collectives;
    return communicator;
  }

  RANKSCOPE_INLINE void Apply(MPI_Op handle) {
    op_handle = handle;
    op = FindOperator(handle);
    if (op == nullptr) return MarkSuspect(kOperator, static_cast<int64_t>(KeyOf(handle)));
    envelope.op = op->metadata_id;
  }

  RANKSCOPE_INLINE bool MisappliesOperator() const {
    return op != nullptr && send.type != nullptr && (op->rejected_classes & send.type->type_class) != 0;
  }

  RANKSCOPE_INLINE int32_t WorldRankOf(int peer) const {
    return communicator == nullptr ? format::kNoPeer : communicator->WorldRankOf(peer);
  }

  // False at a corner of a grid that has no neighbour to send to.
  bool HasDestination() const {
    for (int index = 0; among_neighbours && index < communicator->destinations.size; ++index) {
      if (communicator->destinations.items[index] >= 0) return true;
    }
    return !among_neighbours;
  }

  RANKSCOPE_INLINE void Measure(bool accepted) {
    send.Measure(accepted);
    receive.Measure(accepted);
  }

  RANKSCOPE_INLINE const Transfer& TransferFor(format::Direction direction) const {
    return direction == format::Direction::kSend ? send : receive;
  }

  RANKSCOPE_INLINE uint64_t largest_buffer() const { return Max(send.size, receive.size); }

  void PrepareCapture() {
    send.PrepareCapture();
    receive.PrepareCapture();
  }

  RANKSCOPE_INLINE void Release() const {
    if (followed) Abandon(*this);
    if (pending != nullptr) ForgetPendingBuffers(*this);
    send.Release();
    receive.Release();
    communicators.Release(communicator);
  }
};

}  // namespace rankscope::probe::mpi
