#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rankscope::command {

using Argv = std::vector<std::string>;

// Replaces this process with the program. Returns only on failure.
void Execute(Argv words);

// The user's soft limits are meant for the job, so the host takes what the hard ones allow.
void RaiseSoftLimits();

// The command line that starts `script` in Node within the limits. Empty if Node does not fit.
std::optional<Argv> HostCommand(const std::string& node, const std::string& script);

// The limits that may be too low for Node, such as "ulimit -v 150000".
std::string DescribeTightLimits();

}  // namespace rankscope::command
