#pragma once

// Follows the host memory of non-blocking reads and writes, until the program makes a call that may tell it
// of their end. The driver is never asked, so a finding does not depend on how fast the device was.

#include "probe/opencl/call.h"
#include "probe/opencl/driver.h"

namespace rankscope::probe::opencl {

struct HostBuffer;

// For a read or write, before the driver is called. `size` is that of its first row, if it has several. Null
// if it blocks.
HostBuffer* BeginHostBuffer(const Call& call, const Transfer& row, bool blocks, bool has_more_rows);
// `event` may be null.
void AcceptHostBuffer(HostBuffer* buffer, cl_int status, cl_command_queue queue, const cl_event* event);

// Before a call that waits, during which the device may overwrite what the program wrote.
void LookAtHostBuffers(const Call& call);

// Each compares the buffers whose commands the program may now know to be complete, and forgets them.
void EndHostBuffersOfQueue(const Call& call, cl_command_queue queue);
void EndHostBuffersUpTo(const Call& call, const cl_event* events, cl_uint count);
void EndHostBuffers(const Call& call);

// The handle may be given to a later command.
void ForgetEventOfHostBuffer(cl_event event);
// From now on, the end of one queue's commands may tell of another's.
void NoteWaitList();
// Kernels may write to these bytes of the host at any time.
void NoteSharedWithDevice(const void* address, size_t size);
// The program may now wait through functions that the layer does not see.
void StopFollowingHostBuffers(const Call& call);

}  // namespace rankscope::probe::opencl
