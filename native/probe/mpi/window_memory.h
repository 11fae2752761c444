#pragma once

// The program's memory that a window exposes, from MPI_Win_create or MPI_Win_attach until it is taken back.

#include "probe/mpi/plain_wrappers.h"

namespace rankscope::probe::mpi {

struct WindowMemory;

// Before the library is called. Null if there is nothing to follow.
WindowMemory* BeginWindowMemory(const CallScope& scope, uintptr_t base, int64_t size);
// When it has returned. `window` is null if the call has failed.
void AcceptWindowMemory(WindowMemory* memory, const MPI_Win* window);

// In a later call on the window: whether the stack frames that hold its memory still last.
void CheckWindowMemory(const CallScope& scope, MPI_Win window);
// Before the library frees the window, since an attribute's callback may then free the memory. False if some
// of it is gone already.
bool EndWindowMemory(const CallScope& scope, MPI_Win window);

int AttachMemory(const Intercepted& mpi, CallScope& scope, const Words& words);
int DetachMemory(const Intercepted& mpi, CallScope& scope, const Words& words);

using AttachingMemory = WithWords<AttachMemory>;
using DetachingMemory = WithWords<DetachMemory>;

}  // namespace rankscope::probe::mpi
