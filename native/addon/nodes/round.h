#pragma once

#include <string>
#include <string_view>

namespace rankscope::nodes {

// Carries out a relay's orders on the files below the recording's processes/, in turn.
void StoreRound(const std::string& recording, std::string_view orders);

}  // namespace rankscope::nodes
