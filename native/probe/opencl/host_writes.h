#pragma once

#include <cstddef>
#include <cstdint>

// Tracks host memory that may still be written before a newly enqueued command begins: by an earlier command,
// or by the program before it sets a user event. It is conservative, and never queries the driver.

namespace rankscope::probe::opencl {

constexpr size_t kAllMemory = SIZE_MAX;

// The range may be written until `queue` or `event` has finished. Either may be null.
void NoteHostWrite(const void* queue, const void* event, const void* address, size_t size);

// How many writes have been noted. Read it before waiting, since other threads may note more meanwhile.
uint64_t HostWritesNoted();

// Forgets the writes of a queue or event that are among the first `noted`.
void ForgetHostWrites(const void* queue_or_event, uint64_t noted);

bool MayBeWrittenLater(const void* address, size_t size);

}  // namespace rankscope::probe::opencl
