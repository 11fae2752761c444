#pragma once

// Finds calls that the thread level provided does not allow. Each is recorded before the library is called,
// since it may well crash. extension/features/misuse/thread-level.ts has the messages.

#include "probe/core/call_scope.h"
#include "probe/mpi/communicators.h"

namespace rankscope::probe::mpi {

// Call it on the main thread, once MPI_Init has returned.
void WatchThreads(const Thread& main);

// The library's threads keep their own rules. Call it before WatchThreads.
void AddLibraryThread(int64_t id);

// A session, or a communicator of threads, has a thread level of its own.
void AllowAnyThread();

void CheckFinalizingThread(uint32_t site);

void NoteCollectiveThread(const CallScope& scope, Communicator& communicator);

RANKSCOPE_INLINE void CheckCollectiveThread(const CallScope& scope, Communicator& communicator) {
  if (library.threads_overlap && LoadAcquire(communicator.collective_thread) != &scope.thread())
    NoteCollectiveThread(scope, communicator);
}

// The current call waits for a request, for which the call with this id has waited before; 0 for none.
void CheckWaitingThread(uint64_t earlier_call);

}  // namespace rankscope::probe::mpi
