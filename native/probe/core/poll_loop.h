#pragma once

#include "format/recording.h"
#include "probe/core/call_path.h"

namespace rankscope::probe {

// A site whose polls find nothing, one right after another. Reading the clock takes as long as such a poll,
// so most are only counted, each with the time of the last one that was timed. repeated_poll.h does that.
struct PollLoop {
  static constexpr uintptr_t kPerThread = 8;

  uint32_t untimed_left;
  uint32_t counter_number;
  uintptr_t stack;
  uintptr_t return_address;
  uint64_t arguments;  // A hash of the function, and of the arguments that decide the poll's counter.
  const CallPath* path;
  Site* site;
  format::Counter* counter;
  uint64_t ticks_each;
  // Of the last timed poll.
  uint64_t last_end;
  uint64_t last_number;
};

}  // namespace rankscope::probe
