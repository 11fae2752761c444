#pragma once

#include "probe/core/metadata.h"

namespace rankscope::probe {

// Reads through the kernel, so that a wild pointer gives fewer bytes and not a fault. It may set errno.
RANKSCOPE_EXPORT size_t ReadMemory(uintptr_t address, void* bytes, size_t size);

// Adds the places from which the program can reach `buffer` at this moment: its stack frames from the one
// that `return_address` lies in, their registers, and static data. The host matches them with the variables
// in the debug information. Only positions and distances are written, never the program's data.
//
// Call it within the intercepted call. It makes up to a few hundred system calls, so it is for rare use.
RANKSCOPE_EXPORT void AddRoutesTo(MetadataRecord& metadata, uintptr_t buffer, uintptr_t return_address);

}  // namespace rankscope::probe
