#pragma once

// Notes that are written when a command completes. The driver calls them on its own thread, possibly after
// the program has seen the command end, so an exit gives them a moment.

#include "probe/opencl/driver.h"

namespace rankscope::probe::opencl {

using Completion = void (*)(cl_event event, cl_int status, void* data);

bool RequestCompletion(cl_event event, Completion completion, void* data);

// Lives for the whole of each completion.
class Completing {
 public:
  Completing();
  ~Completing();
  Completing(const Completing&) = delete;
  Completing& operator=(const Completing&) = delete;
};

}  // namespace rankscope::probe::opencl
