#pragma once

// Under locks, a window's owner need not call MPI on it. So the window is copied when a collective or a lock
// returns, and compared before the rank next tells another anything. The host asks whether the accesses
// explain what has changed. That takes every access, so only the start of a job is watched.

#include "probe/mpi/access_log.h"

namespace rankscope::probe::mpi {

// It may be read without `one_sided_mutex`, which the callers of the next two hold.
extern int watched_windows;

void WatchWindow(AccessLog& window, uintptr_t base, uint64_t size);
void UnwatchWindow(const AccessLog& window);

// After and before the thread's newest call. `is_one_sided` says that it is no message or collective.
void CopyWindows(Thread& thread, bool is_one_sided);
void CompareWindows(Thread& thread);

}  // namespace rankscope::probe::mpi
