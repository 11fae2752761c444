#pragma once

#include "format/recording.h"
#include "probe/opencl/driver.h"

// Copies of device memory. Each is a non-blocking read on the program's own queue, next to one of its
// commands, and is written to a file of the recording by the read's completion callback.

namespace rankscope::probe::opencl {

// The queue and the event wait list of a command.
struct WaitList {
  cl_command_queue queue;
  cl_uint count;
  const cl_event* events;
};

struct Trigger {
  uint64_t command;
  bool before;  // The command waits for the copy, so no later command can change the memory during it.
};

// Returns the event, to be released, after which `memory` may change again; null if no copy is made.
cl_event TakeSnapshot(cl_mem memory, const WaitList& wait_list, const Trigger& trigger);

// A write to a buffer, of which the history keeps `source.captured` bytes.
struct Upload {
  format::Call call;
  format::Buffer source;
  size_t offset;
};

// Reads an upload's bytes back from the device, since the host's may change until the write begins and again
// once it ends. If no accurate copy is possible, the capture has no bytes.
void ReadBack(cl_mem buffer, const WaitList& after_write, const Upload& upload);

bool HasPendingSnapshots();

// Call it before a command that may change `memory`. The program's commands never wait for a copy taken after
// another command, since that could deadlock. Such a copy is discarded instead.
void NoteWrite(cl_command_queue queue, const void* memory);

bool IsOutOfOrder(cl_command_queue queue);

}  // namespace rankscope::probe::opencl
