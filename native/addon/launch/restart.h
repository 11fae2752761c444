#pragma once

#include <string>
#include <vector>

namespace rankscope::launch {

// A host that `node` itself has started, as under npx, may not fit within `ulimit -v`. It is then replaced
// with `command`, the installed one, which starts `node` so that it fits. Otherwise this returns.
void RestartIfCramped(const std::string& node, std::vector<std::string> command);

}  // namespace rankscope::launch
