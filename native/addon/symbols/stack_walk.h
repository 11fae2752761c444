#pragma once

#include <sys/types.h>

#include <string>

namespace rankscope::symbols {

// Returns JSON with a list of frames for each thread of a live process. Each thread is stopped only while it
// is unwound.
std::string WalkStacks(pid_t pid);

}  // namespace rankscope::symbols
