#pragma once

#include <string>
#include <string_view>

namespace rankscope::nodes {

// Executes a relay's commands, in order, on the files below the recording's processes/.
void StoreSyncBatch(const std::string& recording, std::string_view commands);

}  // namespace rankscope::nodes
