#pragma once

// Where a debugger stops a rank on a finding, while the user's frame is still alive.

#include "probe/core/basics.h"

namespace rankscope::probe {

enum class BreakKind : uint8_t { kNan, kInvalidArgument, kOpenClError, kData };

// Calls the kind's empty `rankscope_break_*` function. extension/features/debugger/breaks.ts names them, and
// turns their JSON argument into a message.
RANKSCOPE_EXPORT __attribute__((cold)) void OfferBreak(BreakKind kind, const char* problem,
                                                       const char* subject, int64_t value, int64_t limit = 0);

}  // namespace rankscope::probe
