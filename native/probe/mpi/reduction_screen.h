#pragma once

#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

// These run for every reduction, kept or not. To keep one that sampling passed over, set its `capture_limit`.

// `operation.send` is measured and about to be captured.
RANKSCOPE_INLINE void ScreenInput(Thread& /*thread*/, const format::Call& /*call*/,
                                  Operation& /*operation*/) {}

// `operation.receive` holds the result and is about to be captured.
RANKSCOPE_INLINE void ScreenResult(Thread& /*thread*/, const format::Call& /*call*/,
                                   Operation& /*operation*/) {}

}  // namespace rankscope::probe::mpi
