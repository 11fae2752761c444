#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>
#include <vector>

namespace rankscope::symbols {

// Reads the stacks of live processes at one moment, and gives up on what is left after `limit`. Returns JSON
// with an object for each process: see extension/recording/stack-samples/raw-stacks.ts.
std::string WalkStacks(const std::vector<pid_t>& pids, std::chrono::milliseconds limit);

}  // namespace rankscope::symbols
