#pragma once

// A debug register sees only the rank's own instructions. MPI also delivers data through the kernel, a
// network card or another rank, so the bytes under a debugger's data breakpoints are compared after each
// call.

#include "probe/core/basics.h"

namespace rankscope::probe {

// Written by extension/features/debugger/io/data-breakpoints/probe-table.ts, while the rank is stopped.
struct DataBreakpoint {
  const void* address;
  uint64_t size;  // 0 from the first unused entry on.
  uint8_t bytes[32];
};

extern "C" RANKSCOPE_EXPORT DataBreakpoint rankscope_data_breakpoints[4];

// Calls the empty `rankscope_break_data` if any of them has changed.
RANKSCOPE_EXPORT __attribute__((cold)) void CompareDataBreakpoints();

RANKSCOPE_INLINE void CheckDataBreakpoints() {
  if (__builtin_expect(rankscope_data_breakpoints[0].size != 0, false)) CompareDataBreakpoints();
}

}  // namespace rankscope::probe
