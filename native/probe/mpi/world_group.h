#pragma once

#include "probe/mpi/library.h"

namespace rankscope::probe::mpi {

// The group of all ranks, borrowed for a moment. The probe keeps none, since a library can refuse to finalize
// a session that still has a group, and lists groups that were never freed.
class WorldGroup {
 public:
  WorldGroup();
  ~WorldGroup();
  WorldGroup(const WorldGroup&) = delete;
  WorldGroup& operator=(const WorldGroup&) = delete;

  // False if neither MPI_COMM_WORLD nor a session is open.
  explicit operator bool() const { return group_ != MPI_Group{}; }
  MPI_Group get() const { return group_; }

  // These track where the group can be obtained. Each Close waits until no thread holds it.
  static void OpenWorld();
  static void CloseWorld();
  static void OpenSession(Session session);
  static void CloseSession(Session session);

 private:
  Lock lock_;
  MPI_Group group_{};
};

}  // namespace rankscope::probe::mpi
