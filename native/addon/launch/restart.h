#pragma once

#include <string>
#include <vector>

namespace rankscope::launch {

// A host started directly by `node`, as under npx, may not fit within `ulimit -v`. If so, this execs
// `command`, the installed rankscope program, which starts `node` with options that fit. Otherwise it
// returns.
void RestartIfMemoryLimited(const std::string& node, std::vector<std::string> command);

}  // namespace rankscope::launch
