#pragma once

// Tells a freed object from a new one with the same handle, made by a call that the probe does not see. MPI
// has no way to ask, so this knows how each library keeps its objects.

#include "probe/mpi/lifetimes.h"

namespace rankscope::probe::mpi {

// Call it on a valid object, before it is freed.
void LearnObjectClass(ObjectKind kind, uint64_t key);

// False also where it cannot be proved. `objects` is how many handles of this kind there have been.
bool IsCertainlyFreed(ObjectKind kind, uint64_t key, size_t objects);

}  // namespace rankscope::probe::mpi
