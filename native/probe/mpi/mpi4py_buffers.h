#pragma once

#include "probe/mpi/python_objects.h"

namespace rankscope::probe::mpi {

// The start of Py_buffer.
struct BufferView {
  uintptr_t address;
  uintptr_t owner;
  int64_t size;
  int64_t item_size;
  int32_t is_read_only;
  int32_t axes;
  uintptr_t format;
  uintptr_t shape;
  uintptr_t strides;
};

// The views that mpi4py holds for the call that this thread is in. A stale pointer in mpi4py's frame may add
// those of a pending request.
struct BufferViews {
  static constexpr int kCapacity = 8;
  int count;
  BufferView items[kCapacity];
};

// Where the current call returns into mpi4py; 0 if it does not.
uintptr_t FindMpi4pyReturnAddress();

// Finds none if there are more than fit. It makes some tens of system calls. One thread at a time may call
// it.
void FindBufferViews(uintptr_t return_address, BufferViews& views);

}  // namespace rankscope::probe::mpi
