#pragma once

#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

// How many elements from the buffer's address on the call may touch; negative if they are not one run.
int64_t ElementsOf(const Transfer& transfer);

// Runs inside every kept call that names buffers, before the library sees them.
void NoteBufferOrigins(CallScope& scope, const Operation& operation);

}  // namespace rankscope::probe::mpi
