#pragma once

// Callbacks that write records when a command completes. The driver calls them on its own thread, possibly
// after the program has seen the command end, so the process waits briefly for them at exit.

#include "probe/opencl/driver.h"

namespace rankscope::probe::opencl {

using Completion = void (*)(cl_event event, cl_int status, void* data);

bool RequestCompletion(cl_event event, Completion completion, void* data);

// Marks a completion callback as running, for as long as it is in scope.
class CompletionScope {
 public:
  CompletionScope();
  ~CompletionScope();
  CompletionScope(const CompletionScope&) = delete;
  CompletionScope& operator=(const CompletionScope&) = delete;
};

}  // namespace rankscope::probe::opencl
