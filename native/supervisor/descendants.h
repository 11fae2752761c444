#pragma once

#include <sys/types.h>

#include <vector>

namespace rankscope::supervisor {

// Every process below this one, parents first, whatever its session or group.
std::vector<pid_t> Descendants();

}  // namespace rankscope::supervisor
