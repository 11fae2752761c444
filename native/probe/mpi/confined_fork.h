#pragma once

#include <cstdint>

namespace rankscope::probe::mpi {

enum class ForkOutcome : uint8_t { kSucceeded, kFailed, kTimedOut };

// Runs `work` in a copy of this process and waits for it, two seconds at most. The copy has no open file and
// can open none, and of the memory that it shares it can write only to the mapping that begins at `output`.
// The program sees no fork handler run, no SIGCHLD and no child to wait for.
ForkOutcome RunInConfinedFork(bool (*work)(const void* context), const void* context, const void* output);

}  // namespace rankscope::probe::mpi
