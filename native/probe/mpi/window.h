#pragma once

// What the probe knows of a window. `one_sided_mutex` guards what changes.

#include "probe/mpi/access_log.h"
#include "probe/mpi/epochs.h"
#include "probe/mpi/footprint.h"
#include "probe/mpi/window_contents.h"

namespace rankscope::probe::mpi {

struct AccessExtent {
  int64_t end;
  int written;
};

struct Window : Registered {
  Communicator* communicator;
  int64_t unit;  // 0 where displacements are addresses.
  bool fenced;
  uint32_t unfenced_access;  // The site of an access that only a fence can complete.
  uint32_t start_site;
  uint32_t lock_site;
  bool all_locked;
  Map<bool> locked;           // By 1 + the target: whether the lock is exclusive.
  Map<AccessExtent> extents;  // By site and target.
  EpochCounts counts;
  uint64_t accessed_bytes;  // Since it last had no lock. An unlock or a flush may have to move them all.
  AccessLog log;
  WindowContents contents;
  Window* older;  // In the list of those that are not freed.

  bool HasLocks() const { return all_locked || locked.size() > 0; }
  // That of a dynamic window may be anywhere.
  Run memory() const {
    return unit == 0 ? Run{0, UINTPTR_MAX} : Run{contents.base, contents.base + contents.size};
  }
  void Dispose();
};

extern Registry<Window> windows;

// Reports a handle that is none.
Window* FindWindow(const CallScope& scope, MPI_Win handle);
Envelope EnvelopeOf(const Window& window, int target);
// False for MPI_PROC_NULL too.
bool CheckTarget(uint32_t site, const Window& window, int target);

}  // namespace rankscope::probe::mpi
