#pragma once

#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

// Sets `array` in each transfer whose buffer mpi4py took from a NumPy array. Call it inside a kept call,
// before the library sees the buffers. It looks at a site's first calls, and at later ones while that costs
// little.
void NoteNumpyArrays(CallScope& scope, Operation& operation);

// Whether that has found the site to be a call of mpi4py.
bool MayHaveNumpyArrays(uint32_t site);

}  // namespace rankscope::probe::mpi
