#pragma once

// Finds buffers that overlap, and send buffers that change before their request completes. The work grows
// with the buffers and the pending requests, so only kept calls come here.

#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

// Before the library is called. With `stays_pending`, sets `operation.pending`.
void CheckBuffers(Thread& thread, const format::Call& call, Operation& operation, bool stays_pending);

// `thread` is null if the operation's end was not seen, and then its send buffer is not compared.
void ReleasePendingBuffers(Thread* thread, const Operation& operation);

}  // namespace rankscope::probe::mpi
