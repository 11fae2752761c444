#pragma once

#include <string>
#include <vector>

namespace rankscope::symbols {

// JSON with this machine's name and its processes: see extension/launch/attach/process-list.ts. Of a
// process's environment, which may hold secrets, it has only `variables`.
std::string ListProcesses(const std::vector<std::string>& variables);

}  // namespace rankscope::symbols
