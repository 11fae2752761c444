#pragma once

#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

// Runs inside every kept call that names buffers, before the library sees them.
void NoteBufferOrigins(CallScope& scope, const Operation& operation);

}  // namespace rankscope::probe::mpi
