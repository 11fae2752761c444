#pragma once

#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

// Where a float lies in a buffer.
struct FloatPlace {
  uint64_t offset;  // In packed order.
  int64_t element;  // Over all parts.
  int64_t byte;     // In that element, packed.
  Datatype* type;   // Null if nothing was found.
  int32_t peer;     // Of the part, or kNoPeer.
};

struct FloatSearch {
  FloatPlace nan;
  FloatPlace infinity;  // Only one that comes before the NaN is sure to be found.
  uint8_t contents;
  bool unreadable;  // The search ended at memory or a datatype that cannot be read.
  uint64_t cost;    // The bytes of a plain array that take as long to search.
};

// Finds the first NaN and the first infinity in what the operation sends, whose type must be known.
FloatSearch SearchFloats(Thread& thread, const Operation& operation, bool infinity_matters);

}  // namespace rankscope::probe::mpi
