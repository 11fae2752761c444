#pragma once

// Follows the buffers of an operation until the program has seen it complete. Every operation's memory must
// last that long. The other checks grow with the buffers and the pending requests, so only kept calls get
// them: buffers must not overlap or change, and their stack frames must not return.

#include "probe/core/buffer_in_use.h"
#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

// For a kept call, before the library is called. With `stays_pending`, sets `operation.pending`.
void CheckBuffers(Thread& thread, const format::Call& call, Operation& operation, bool stays_pending);

// For any call, once the library has started its request. Sets `operation.pending`.
void AcceptPendingBuffers(Thread& thread, const format::Call& call, Operation& operation);

// `status` is that of the call that has completed it.
void CompletePendingBuffers(Thread& thread, const Operation& operation, const MPI_Status& status);

// The first byte that a transfer touches, or 0 if that is not known.
uintptr_t FirstByteOf(const Transfer& transfer, bool among_neighbours = false);

// Whether a kept call would be compared with the buffers of any request.
bool HasKeptPendingBuffers();

// Whether a kept call has started a request since the last wait or test.
extern bool has_new_pending_buffers;

// After a kept blocking call, in which a message may have arrived that the program then writes over.
void LookAtPendingBuffers(const CallScope& scope);
// Before a wait or a test, in which a message may overwrite what the program wrote, or a frame that is
// reused.
void LookBeforeCompleting(const CallScope& scope);

// The sends that the library completes at once all get the same handle, so which of them a later call
// completes cannot be told. They are followed until the first call that completes or frees any such handle.
void KeepCompletedSend(const Operation& operation);
// `thread` is null if they are not to be compared.
void EndCompletedSends(Thread* thread);

}  // namespace rankscope::probe::mpi
