#pragma once

// Leads the functions of each OpenCL loader through the entry points to the layer's wrappers, as redirect.cpp
// does for MPI. The loader's own list of layers would not do: the CUDA toolkit's has none, and others read it
// only when they are asked for a platform, which a second loader in a process may never be.

#include "probe/loaded_module.h"

namespace rankscope::probe::opencl {

void RedirectIfNewLoader(const LoadedModule& module);

// Where an entry point of a loader's set leads. The first call loads the layer.
void* Resolve(int entry);

}  // namespace rankscope::probe::opencl
