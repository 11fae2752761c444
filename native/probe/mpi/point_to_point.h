#pragma once

// Each function turns the arguments that a family of MPI calls share into an Operation.

#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

// A matched probe knows the communicator and source; the receive that follows is told neither.
void RememberMessage(MPI_Message message, Communicator* communicator, const MPI_Status& status);
void RecallMessage(MPI_Message message, Operation& operation);

RANKSCOPE_INLINE int32_t RecordedTag(int tag) { return tag == MPI_ANY_TAG ? format::kAnyTag : tag; }

RANKSCOPE_INLINE void SetPeer(Operation& operation, int peer, int tag) {
  operation.envelope.peer = operation.WorldRankOf(peer);
  operation.envelope.tag = RecordedTag(tag);
}

template <class Count>
RANKSCOPE_INLINE void Send(Operation& operation, const void* buffer, Count count, MPI_Datatype type, int peer,
                           int tag, MPI_Comm comm) {
  operation.On(comm);
  SetPeer(operation, peer, tag);
  operation.CheckEnvelope(Operation::kDestination, peer, tag);
  operation.sends = peer != MPI_PROC_NULL;
  if (operation.sends) operation.send.Set(buffer, count, type);
}

template <class Count>
RANKSCOPE_INLINE void Receive(Operation& operation, void* buffer, Count count, MPI_Datatype type, int peer,
                              int tag, MPI_Comm comm) {
  operation.On(comm);
  SetPeer(operation, peer, tag);
  operation.source = operation.envelope.peer;
  operation.source_tag = operation.envelope.tag;
  operation.CheckEnvelope(Operation::kSource, peer, tag);
  operation.receives = peer != MPI_PROC_NULL;
  if (operation.receives) operation.receive.Set(buffer, count, type);
}

template <class Count>
RANKSCOPE_INLINE void SendReceive(Operation& operation, const void* out, Count out_count,
                                  MPI_Datatype out_type, int destination, int out_tag, void* in,
                                  Count in_count, MPI_Datatype in_type, int source, int in_tag,
                                  MPI_Comm comm) {
  Receive(operation, in, in_count, in_type, source, in_tag, comm);
  if (destination == MPI_PROC_NULL) return;
  SetPeer(operation, destination, out_tag);
  operation.CheckEnvelope(Operation::kDestination, destination, out_tag);
  operation.sends = true;
  operation.send.Set(out, out_count, out_type);
}

template <class Count>
void SendReceiveReplace(Operation& operation, void* buffer, Count count, MPI_Datatype type, int destination,
                        int out_tag, int source, int in_tag, MPI_Comm comm) {
  SendReceive(operation, buffer, count, type, destination, out_tag, buffer, count, type, source, in_tag,
              comm);
  operation.send.in_place = operation.receive.in_place = true;
}

template <class Count>
void MatchedReceive(Operation& operation, void* buffer, Count count, MPI_Datatype type,
                    MPI_Message* message) {
  if (message != nullptr) RecallMessage(*message, operation);
  if (operation.communicator != nullptr) operation.receive.Set(buffer, count, type);
}

template <class Count>
void StreamSend(Operation& operation, const void* buffer, Count count, MPI_Datatype type, int peer, int tag,
                MPI_Comm comm, int /*source_stream*/, int /*destination_stream*/) {
  Send(operation, buffer, count, type, peer, tag, comm);
}

// The blocking form leaves its status empty.
template <class Count, Operation::Kind kKind = Operation::kPointToPoint>
void StreamReceive(Operation& operation, void* buffer, Count count, MPI_Datatype type, int peer, int tag,
                   MPI_Comm comm, int /*source_stream*/, int /*destination_stream*/) {
  Receive(operation, buffer, count, type, peer, tag, comm);
  operation.kind = kKind;
}

inline void PartitionedSend(Operation& operation, const void* buffer, int partitions, MPI_Count count,
                            MPI_Datatype type, int peer, int tag, MPI_Comm comm) {
  Send(operation, buffer, partitions * count, type, peer, tag, comm);
  operation.partitions = partitions;
  operation.kind = Operation::kPartitioned;
}

inline void PartitionedReceive(Operation& operation, void* buffer, int partitions, MPI_Count count,
                               MPI_Datatype type, int peer, int tag, MPI_Comm comm) {
  Receive(operation, buffer, partitions * count, type, peer, tag, comm);
  operation.kind = Operation::kPartitioned;
}

}  // namespace rankscope::probe::mpi
