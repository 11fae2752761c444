#pragma once

// For the rest of the preloaded library.

#include <link.h>

#include "probe/front/memory_events.h"

namespace rankscope::probe {

// The first module that defines a name, from `from` on, and the address that it gives.
struct Definition {
  const link_map* module;
  void* address;
};

Definition FindDefinition(const link_map* from, const char* name);

// The module whose `free` takes the program's blocks back. Null if that is glibc or a sanitizer.
const link_map* ReplacementAllocator();

// Call it once the process has loaded MPI or OpenCL. Until then, each call is only passed on.
void StartWatchingAllocator();

// For ways around this library's `free`.
void TellOfReplacementsBlock(void* block, Release how);
void TellOfUnmapping(uintptr_t start, size_t size);
void TellOfCachedBlock(uintptr_t start);

}  // namespace rankscope::probe
