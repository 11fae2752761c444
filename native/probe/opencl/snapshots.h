#pragma once

#include "format/recording.h"
#include "probe/opencl/driver.h"

// Copies of device memory. Each is a non-blocking read on the program's own queue, next to one of its
// commands, and is written to a file of the recording by the read's completion callback.

namespace rankscope::probe::opencl {

// Where a command goes, and what it waits for.
struct Order {
  cl_command_queue queue;
  cl_uint count;
  const cl_event* events;
};

struct Occasion {
  uint64_t command;
  bool before;  // The command waits for the copy, so nothing that the program orders after it can tear it.
};

// Returns the event, to be released, after which `memory` may change again; null if no copy is made.
cl_event TakeSnapshot(cl_mem memory, const Order& order, const Occasion& occasion);

// A write to a buffer, of which the history keeps `source.captured` bytes.
struct Upload {
  format::Call call;
  format::Buffer source;
  size_t offset;
};

// Takes those bytes from the device, since the host's may change up to the moment when the write begins and
// again from the moment when it ends. If no true copy can be had, the capture has no bytes.
void ReadBack(cl_mem buffer, const Order& after_write, const Upload& upload);

// Cheap.
bool HasPendingSnapshots();

// Call it before a command that may change `memory`. The program's commands are never made to wait for a copy
// that follows another command, since that could deadlock it. Such a copy is given up instead.
void NoteWrite(cl_command_queue queue, const void* memory);

bool IsOutOfOrder(cl_command_queue queue);

}  // namespace rankscope::probe::opencl
