#pragma once

#include <cstdint>

// The user's requests for snapshots. The host writes them to a small file in the recording, which is polled
// at most ten times a second, and only while the program enqueues commands.

namespace rankscope::probe::opencl {

// A cheap test: false if the two functions below would find nothing.
bool HasRequests();

bool IsWatched(const char* kernel);

// Calls `take` with the id of each requested memory object. Once it returns true, that request is finished.
void ServeRequests(bool (*take)(uint64_t object, void* data), void* data);

}  // namespace rankscope::probe::opencl
