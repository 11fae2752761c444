#pragma once

#include <cstdint>

// What the user wants snapshots of. The host writes it to a small file of the recording, which is read again
// at most ten times a second, and only while the program enqueues commands.

namespace rankscope::probe::opencl {

// Cheap. False when the two below would find nothing.
bool HasRequests();

bool IsWatched(const char* kernel);

// Offers `take` the id of each memory object that is asked for. One that it accepts is not offered again.
void ServeRequests(bool (*take)(uint64_t object, void* data), void* data);

}  // namespace rankscope::probe::opencl
