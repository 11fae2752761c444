#pragma once

// The `frame` and `module` metadata records. A frame names its caller, so paths share their outer frames. An
// id is a hash of what it stands for, so that the ranks write the same lines and the host reads each once.

#include "probe/core/call_path.h"

namespace rankscope::python {
struct Source;
}

namespace rankscope::probe {

// The id of the frame at a return address, under the frame `caller` or under none.
uint64_t IdOfFrame(uintptr_t address, uint64_t caller = 0);
uint64_t IdOfFrame(const python::Source& source, uint64_t caller);

// Likewise, and they write the frame's record if it is new.
uint64_t DeclareFrame(uintptr_t address, uint64_t caller);
uint64_t DeclareFrame(const python::Source& source, uint64_t caller);

// The id of a walk's frame `innermost`, which stands for the chain from there outwards.
uint64_t IdOfPath(const StackWalk& walk, int innermost);

// Writes the records that this chain still lacks.
void DeclarePath(const StackWalk& walk, int innermost);

}  // namespace rankscope::probe
