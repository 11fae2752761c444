#pragma once

#include "format/recording.h"
#include "probe/mpi/library.h"
#include "probe/mpi/registry.h"

namespace rankscope::probe::mpi {

struct IntList {
  int size;
  int* items;
};

struct Communicator : Registered {
  uint32_t metadata_id;  // 0 if there was no room to describe it.
  uint64_t identity;     // The same on every member.
  uint64_t membership;   // The same for all communicators with these members.
  uint64_t collectives;
  const void* collective_thread;  // Under MPI_THREAD_MULTIPLE, the Thread of the latest collective.
  int rank;
  bool inter;
  int topology = MPI_UNDEFINED;
  // All in world ranks.
  IntList members;
  IntList remote_members;
  IntList sources;
  IntList destinations;
  IntList cartesian_dimensions;
  Map<uint64_t> children;  // How many were made from it, by their members.

  // The group that a rank argument indexes.
  const IntList& peers() const { return inter ? remote_members : members; }

  int32_t WorldRankOf(int peer) const {
    if (peer >= 0 && peer < peers().size) return peers().items[peer];
    return peer == MPI_ANY_SOURCE ? format::kAnyPeer : format::kNoPeer;
  }

  void Dispose();
};

extern Registry<Communicator> communicators;

// Who takes part in a creation, which decides what its members can agree on without communicating.
enum class Origin {
  kParent,       // Every member of the parent.
  kPendingCopy,  // Likewise, but the result may not be used yet.
  kGroup,        // Only the new members.
  kBridge,       // Every member of the parent, and those of another parent on the far side.
  // Every member of the parent. Messages match by thread or stream, so the result is not followed.
  kThreads,
};

// The caller frees the items.
IntList WorldRanksOf(MPI_Group group);
void AddBuiltInCommunicator(MPI_Comm handle, const char* name);
void AddCommunicator(MPI_Comm handle, Origin origin, Communicator* parent, int tag, uint32_t site);
void NameCommunicator(MPI_Comm handle);
// It is found by the key of the window's handle.
Communicator* AddWindowCommunicator(uint64_t key, Communicator& parent, uint32_t site);
// Likewise for a file, which the parent's collective number `sequence` opened.
void AddFileCommunicator(uint64_t key, const Communicator& parent, uint64_t sequence, uint32_t site);

// The calls of MPI_Comm_create_group with one parent, group and tag are numbered as the collectives of a
// communicator that exists only in the recording.
struct GroupCall {
  uint64_t sequence;  // 0 if the call waits for no other process.
  uint32_t metadata_id;
};
GroupCall CountGroupCall(const Communicator* parent, MPI_Group group, int tag);

void RemoveCommunicator(uint64_t key);

}  // namespace rankscope::probe::mpi
