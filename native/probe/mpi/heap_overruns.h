#pragma once

#include "probe/core/buffer_faults.h"
#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

// Reports a buffer whose count runs past the heap block that it begins in. Call it for a kept call, before
// the library, and after PrepareCapture.
void CheckHeapBlocks(const CallScope& scope, const Operation& operation, BufferRole send = BufferRole::kSend,
                     BufferRole receive = BufferRole::kReceive);

}  // namespace rankscope::probe::mpi
