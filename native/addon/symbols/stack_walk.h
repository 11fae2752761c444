#pragma once

#include <sys/types.h>

#include <string>

namespace rankscope::symbols {

// JSON: for each thread of a live process, a list of frames. Each thread is held only while it is read.
std::string WalkStacks(pid_t pid);

}  // namespace rankscope::symbols
