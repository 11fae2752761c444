#pragma once

#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

// Records a datatype that places data far from its buffer, where no memory is. That is what remains of an
// address which was cut to 32 bits, or never made relative. Needs PrepareCapture().
void CheckDisplacements(const CallScope& scope, const Transfer& transfer, const char* direction);

}  // namespace rankscope::probe::mpi
