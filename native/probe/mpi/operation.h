#pragma once

#include "probe/core/call_scope.h"
#include "probe/mpi/operators.h"
#include "probe/mpi/transfer.h"

namespace rankscope::probe::mpi {

// What one communication call asks for, whether it blocks, starts a request or sets up a persistent one.
struct Operation {
  enum Kind : uint8_t {
    kPointToPoint,
    kCollective,
    // Its receive has no usable status, so all that was posted counts as received.
    kWithoutStatus,
    // Likewise, and the program fills the send buffer only after the start.
    kPartitioned,
  };

  Kind kind = kPointToPoint;
  bool sends = false;  // A message, to the subject's peer.
  Communicator* communicator = nullptr;
  const Operator* op = nullptr;
  MPI_Op op_handle;
  Subject subject;
  int32_t source = format::kNoPeer;  // Of the receive, which in an exchange is not the subject's peer.
  int32_t source_tag = format::kNoTag;
  uint64_t capture_limit = 0;  // 0 while its buffers are not being kept.
  Transfer send;
  Transfer receive;

  // Null for a communicator that the probe did not see created, or an invalid one.
  RANKSCOPE_INLINE Communicator* On(MPI_Comm handle) {
    communicator = communicators.Retain(communicators.Find(KeyOf(handle)));
    if (communicator != nullptr) subject.communicator = communicator->fact_id;
    return communicator;
  }

  RANKSCOPE_INLINE Communicator* Collective(MPI_Comm handle) {
    kind = kCollective;
    if (On(handle) != nullptr) subject.sequence = ++communicator->collectives;
    return communicator;
  }

  RANKSCOPE_INLINE void Apply(MPI_Op handle) {
    op_handle = handle;
    op = FindOperator(handle);
    if (op != nullptr) subject.op = op->fact_id;
  }

  int32_t WorldRankOf(int peer) const {
    return communicator == nullptr ? format::kNoPeer : communicator->WorldRankOf(peer);
  }

  RANKSCOPE_INLINE void Measure(bool accepted) {
    send.Measure(accepted);
    receive.Measure(accepted);
  }

  uint64_t largest_buffer() const { return Max(send.size, receive.size); }

  void PrepareCapture() {
    send.PrepareCapture();
    receive.PrepareCapture();
  }

  RANKSCOPE_INLINE void Release() const {
    send.Release();
    receive.Release();
    communicators.Release(communicator);
  }
};

}  // namespace rankscope::probe::mpi
