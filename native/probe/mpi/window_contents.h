#pragma once

#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

// A window's own memory, which is kept as the buffer of the calls that synchronise it: as sent for what it
// holds before the call, and as received for what it holds after.
struct WindowContents {
  uintptr_t base;
  uint64_t size;
  Datatype* element;  // A predefined type as large as the displacement unit, once the rank has accessed one.
  uint64_t posts;     // The captures of a post and its wait have this as their sequence number.
  bool keeps_next;    // The call that opened the epoch was kept, so the one that closes it must be too.

  bool Holds(const void* address) const { return reinterpret_cast<uintptr_t>(address) - base < size; }
  // Does nothing unless the call is kept.
  void Capture(CallScope& scope, format::Direction direction) const;
};

}  // namespace rankscope::probe::mpi
