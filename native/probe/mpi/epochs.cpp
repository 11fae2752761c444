#include "probe/mpi/epochs.h"

namespace rankscope::probe::mpi {
namespace {

void CountBegun(const CallScope& scope, const Communicator& window, const IntList& peers,
                format::EpochTag tag) {
  for (int index = 0; window.metadata_id != 0 && index < peers.size; ++index) {
    const int peer = peers.items[index];
    if (peer >= 0) scope.thread().channels.CountSent(window.metadata_id, peer, tag, scope.site().id);
  }
}

// The error of a null group must come from the program's own call.
IntList MembersOf(MPI_Group group) {
  return group == MPI_Group{} || group == MPI_GROUP_NULL ? IntList{} : WorldRanksOf(group);
}

}  // namespace

const IntList& EpochCounts::Post(const CallScope& scope, const Communicator& window, MPI_Group origins) {
  free(origins_.items);
  origins_ = MembersOf(origins);
  CountBegun(scope, window, origins_, format::kPosted);
  return origins_;
}

const IntList& EpochCounts::Start(const CallScope& scope, const Communicator& window, MPI_Group targets) {
  free(targets_.items);
  targets_ = MembersOf(targets);
  CountBegun(scope, window, targets_, format::kStarted);
  return targets_;
}

void EpochCounts::Complete(const CallScope& scope, const Communicator& window) {
  CountBegun(scope, window, targets_, format::kCompleted);
  targets_.size = 0;
}

void EpochCounts::Lock(const CallScope& scope, const Communicator& window, int32_t target, bool exclusive) {
  format::EpochTag* lock = target < 0 ? nullptr : locks_.Insert(1 + target);
  if (lock == nullptr) return;
  *lock = exclusive ? format::kLockedExclusive : format::kLockedShared;
  CountBegun(scope, window, {1, &target}, *lock);
}

void EpochCounts::Unlock(const CallScope& scope, const Communicator& window, int32_t target) {
  const format::EpochTag* lock = target < 0 ? nullptr : locks_.Find(1 + target);
  if (lock == nullptr) return;
  if (window.metadata_id != 0) scope.thread().channels.CountReceived(window.metadata_id, target, *lock);
  locks_.Erase(1 + target);
}

void EpochCounts::Dispose() {
  free(origins_.items);
  free(targets_.items);
  locks_.Clear();
}

}  // namespace rankscope::probe::mpi
