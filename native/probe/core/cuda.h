#pragma once

// NVIDIA's driver, if the job has loaded it. The probe never loads it, and is built without its headers.

#include "probe/core/basics.h"

namespace rankscope::probe {

bool HasLoadedCuda();

// Of any vendor. Without one, an MPI library can only read a buffer as the probe does.
RANKSCOPE_EXPORT bool HasLoadedGpuDriver();

// Has those two look again.
RANKSCOPE_EXPORT void NoteLibraryLoad();

// Device or managed memory, but not pinned host memory. This touches no memory, and needs no context.
bool IsCudaMemory(uintptr_t address);

}  // namespace rankscope::probe
