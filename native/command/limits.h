#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rankscope::command {

using Words = std::vector<std::string>;

// Replaces this process with the program. Returns only on failure.
void Execute(Words words);

// The user's soft limits are meant for the job, so the host takes what the hard ones allow.
void LoosenLimits();

// The words that start `script` in Node within the limits. None if Node does not fit.
std::optional<Words> HostCommand(const std::string& node, const std::string& script);

// Such as "ulimit -v 150000": the limits that may be too low for Node.
std::string DescribeTightLimits();

}  // namespace rankscope::command
