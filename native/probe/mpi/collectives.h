#pragma once

// Each function turns the arguments that a family of MPI calls share into an Operation. Only arguments that
// are significant on this rank are looked at: the others may be anything.

#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

enum PeerSet { kEveryone, kNeighbours };

struct Role {
  bool root;
  bool member;  // It sends to the root, or receives from it. An intracommunicator's root does too.
};

RANKSCOPE_INLINE Role Rooted(Operation& operation, int root, MPI_Comm handle) {
  const Communicator* comm = operation.Collective(handle);
  if (comm == nullptr) return {false, false};
  const bool is_root = root == (comm->inter ? MPI_ROOT : comm->rank);
  const bool stands_by = comm->inter && root == MPI_PROC_NULL;
  if (!is_root && !stands_by && (root < 0 || root >= comm->peers().size))
    operation.MarkSuspect(Operation::kRoot, root);
  operation.envelope.peer =
      is_root ? comm->members.items[comm->rank] : Max(format::kNoPeer, comm->WorldRankOf(root));
  return {is_root, !comm->inter || root >= 0};
}

inline const IntList& SourcesOf(Operation& operation, PeerSet peer_set) {
  const Communicator& comm = *operation.communicator;
  operation.among_neighbours = peer_set == kNeighbours;
  if (peer_set == kNeighbours && comm.topology == MPI_UNDEFINED)
    operation.MarkSuspect(Operation::kTopology, 0);
  return peer_set == kNeighbours ? comm.sources : comm.peers();
}

inline const IntList& DestinationsOf(const Communicator& comm, PeerSet peer_set) {
  return peer_set == kNeighbours ? comm.destinations : comm.peers();
}

// `own` is this rank's piece of a gather or scatter, and `whole` holds everyone's.
inline void SetPiece(const Operation& operation, Transfer& own, const void* buffer, int64_t count,
                     MPI_Datatype type, const Transfer& whole) {
  if (buffer == MPI_IN_PLACE) {
    own.SetToPartOf(whole, operation.communicator->rank);
  } else {
    own.Set(buffer, count, type);
  }
}

inline bool SendInPlace(Operation& operation, const void* out) {
  if (out != MPI_IN_PLACE) return false;
  operation.receive.in_place = true;
  operation.send = operation.receive;
  return true;
}

RANKSCOPE_INLINE void Barrier(Operation& operation, MPI_Comm comm) { operation.Collective(comm); }

template <class Count>
RANKSCOPE_INLINE void Broadcast(Operation& operation, void* buffer, Count count, MPI_Datatype type, int root,
                                MPI_Comm comm) {
  const Role role = Rooted(operation, root, comm);
  if (role.root) {
    operation.send.Set(buffer, count, type);
  } else if (role.member) {
    operation.receive.Set(buffer, count, type);
  }
}

template <class Count>
void Gather(Operation& operation, const void* out, Count out_count, MPI_Datatype out_type, void* in,
            Count in_count, MPI_Datatype in_type, int root, MPI_Comm comm) {
  const Role role = Rooted(operation, root, comm);
  if (role.root) operation.receive.Divide(in, operation.communicator->peers(), in_count, in_type);
  if (role.member) SetPiece(operation, operation.send, out, out_count, out_type, operation.receive);
}

template <class Count, class Displacement>
void GatherV(Operation& operation, const void* out, Count out_count, MPI_Datatype out_type, void* in,
             const Count* in_counts, const Displacement* in_starts, MPI_Datatype in_type, int root,
             MPI_Comm comm) {
  const Role role = Rooted(operation, root, comm);
  if (role.root) operation.receive.Divide(in, operation.communicator->peers(), in_counts, in_starts, in_type);
  if (role.member) SetPiece(operation, operation.send, out, out_count, out_type, operation.receive);
}

template <class Count>
void Scatter(Operation& operation, const void* out, Count out_count, MPI_Datatype out_type, void* in,
             Count in_count, MPI_Datatype in_type, int root, MPI_Comm comm) {
  const Role role = Rooted(operation, root, comm);
  if (role.root) operation.send.Divide(out, operation.communicator->peers(), out_count, out_type);
  if (role.member) SetPiece(operation, operation.receive, in, in_count, in_type, operation.send);
}

template <class Count, class Displacement>
void ScatterV(Operation& operation, const void* out, const Count* out_counts, const Displacement* out_starts,
              MPI_Datatype out_type, void* in, Count in_count, MPI_Datatype in_type, int root,
              MPI_Comm comm) {
  const Role role = Rooted(operation, root, comm);
  if (role.root)
    operation.send.Divide(out, operation.communicator->peers(), out_counts, out_starts, out_type);
  if (role.member) SetPiece(operation, operation.receive, in, in_count, in_type, operation.send);
}

template <class Count, PeerSet kPeerSet = kEveryone>
void AllGather(Operation& operation, const void* out, Count out_count, MPI_Datatype out_type, void* in,
               Count in_count, MPI_Datatype in_type, MPI_Comm handle) {
  const Communicator* comm = operation.Collective(handle);
  if (comm == nullptr) return;
  operation.receive.Divide(in, SourcesOf(operation, kPeerSet), in_count, in_type);
  if (kPeerSet == kEveryone || out != MPI_IN_PLACE) {
    SetPiece(operation, operation.send, out, out_count, out_type, operation.receive);
  }
}

template <class Count, class Displacement, PeerSet kPeerSet = kEveryone>
void AllGatherV(Operation& operation, const void* out, Count out_count, MPI_Datatype out_type, void* in,
                const Count* in_counts, const Displacement* in_starts, MPI_Datatype in_type,
                MPI_Comm handle) {
  const Communicator* comm = operation.Collective(handle);
  if (comm == nullptr) return;
  operation.receive.Divide(in, SourcesOf(operation, kPeerSet), in_counts, in_starts, in_type);
  if (kPeerSet == kEveryone || out != MPI_IN_PLACE) {
    SetPiece(operation, operation.send, out, out_count, out_type, operation.receive);
  }
}

template <class Count, PeerSet kPeerSet = kEveryone>
void AllToAll(Operation& operation, const void* out, Count out_count, MPI_Datatype out_type, void* in,
              Count in_count, MPI_Datatype in_type, MPI_Comm handle) {
  const Communicator* comm = operation.Collective(handle);
  if (comm == nullptr) return;
  operation.receive.Divide(in, SourcesOf(operation, kPeerSet), in_count, in_type);
  if (!SendInPlace(operation, out))
    operation.send.Divide(out, DestinationsOf(*comm, kPeerSet), out_count, out_type);
}

template <class Count, class Displacement, PeerSet kPeerSet = kEveryone>
void AllToAllV(Operation& operation, const void* out, const Count* out_counts, const Displacement* out_starts,
               MPI_Datatype out_type, void* in, const Count* in_counts, const Displacement* in_starts,
               MPI_Datatype in_type, MPI_Comm handle) {
  const Communicator* comm = operation.Collective(handle);
  if (comm == nullptr) return;
  operation.receive.Divide(in, SourcesOf(operation, kPeerSet), in_counts, in_starts, in_type);
  if (SendInPlace(operation, out)) return;
  operation.send.Divide(out, DestinationsOf(*comm, kPeerSet), out_counts, out_starts, out_type);
}

template <class Count, class Displacement, PeerSet kPeerSet = kEveryone>
void AllToAllW(Operation& operation, const void* out, const Count* out_counts, const Displacement* out_starts,
               const MPI_Datatype* out_types, void* in, const Count* in_counts, const Displacement* in_starts,
               const MPI_Datatype* in_types, MPI_Comm handle) {
  const Communicator* comm = operation.Collective(handle);
  if (comm == nullptr) return;
  if (in_types != nullptr)
    operation.receive.Divide(in, SourcesOf(operation, kPeerSet), in_counts, in_starts, {}, in_types);
  if (SendInPlace(operation, out) || out_types == nullptr) return;
  operation.send.Divide(out, DestinationsOf(*comm, kPeerSet), out_counts, out_starts, {}, out_types);
}

// Returns where a reduction's input lies.
RANKSCOPE_INLINE const void* Reducing(Operation& operation, MPI_Op op, const void* out, const void* in) {
  operation.Apply(op);
  operation.send.in_place = operation.receive.in_place = out == MPI_IN_PLACE;
  return out == MPI_IN_PLACE ? in : out;
}

template <class Count>
RANKSCOPE_INLINE void Reduce(Operation& operation, const void* out, void* in, Count count, MPI_Datatype type,
                             MPI_Op op, int root, MPI_Comm comm) {
  const Role role = Rooted(operation, root, comm);
  const void* input = Reducing(operation, op, out, in);
  if (role.member) operation.send.Set(input, count, type);
  if (role.root) operation.receive.Set(in, count, type);
}

template <class Count>
RANKSCOPE_INLINE void AllReduce(Operation& operation, const void* out, void* in, Count count,
                                MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  const Communicator* communicator = operation.Collective(comm);
  operation.input_is_in_result = communicator != nullptr && !communicator->inter;
  operation.send.Set(Reducing(operation, op, out, in), count, type);
  operation.receive.Set(in, count, type);
}

template <class Count>
RANKSCOPE_INLINE void InclusiveScan(Operation& operation, const void* out, void* in, Count count,
                                    MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  AllReduce(operation, out, in, count, type, op, comm);
}

template <class Count>
void ExclusiveScan(Operation& operation, const void* out, void* in, Count count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm) {
  AllReduce(operation, out, in, count, type, op, comm);
  operation.input_is_in_result = false;
  if (operation.communicator == nullptr || operation.communicator->rank == 0) operation.receive.used = false;
}

// On an intercommunicator the counts are the local group's, and say nothing of how the far side divides.
template <class Count>
void ReduceScatter(Operation& operation, const void* out, void* in, const Count* counts, MPI_Datatype type,
                   MPI_Op op, MPI_Comm handle) {
  const Communicator* comm = operation.Collective(handle);
  const void* input = Reducing(operation, op, out, in);
  if (comm == nullptr || counts == nullptr) return;
  operation.receive.Set(in, counts[comm->rank], type);
  if (!comm->inter) return operation.send.Divide(input, comm->members, counts, {}, type);
  int64_t total = 0;
  for (int index = 0; index < comm->members.size; ++index) total += counts[index];
  operation.send.Set(input, total, type);
}

template <class Count>
void ReduceScatterBlock(Operation& operation, const void* out, void* in, Count count, MPI_Datatype type,
                        MPI_Op op, MPI_Comm handle) {
  const Communicator* comm = operation.Collective(handle);
  const void* input = Reducing(operation, op, out, in);
  if (comm == nullptr) return;
  operation.receive.Set(in, count, type);
  if (!comm->inter) return operation.send.Divide(input, comm->members, count, type);
  operation.send.Set(input, int64_t{count} * comm->members.size, type);
}

}  // namespace rankscope::probe::mpi
