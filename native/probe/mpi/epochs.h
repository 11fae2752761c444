#pragma once

#include "probe/core/call_scope.h"
#include "probe/mpi/communicators.h"

namespace rankscope::probe::mpi {

// Counts one window's epochs by peer, from which the host tells whom a synchronisation waits for. Each is
// counted before the library is called, and an unlock after it has returned. Peers are world ranks.
class EpochCounts {
 public:
  // These two return the group, which lasts until they are called again.
  const IntList& Post(const CallScope& scope, const Communicator& window, MPI_Group origins);
  const IntList& Start(const CallScope& scope, const Communicator& window, MPI_Group targets);
  void Complete(const CallScope& scope, const Communicator& window);
  void Lock(const CallScope& scope, const Communicator& window, int32_t target, bool exclusive);
  void Unlock(const CallScope& scope, const Communicator& window, int32_t target);
  void Dispose();

 private:
  IntList origins_;
  IntList targets_;
  Map<format::EpochTag> locks_;  // By 1 + the target.
};

}  // namespace rankscope::probe::mpi
