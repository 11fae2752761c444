#pragma once

#include <cstddef>
#include <cstdint>

// Host memory that may still be filled before a command that is enqueued now begins: by an earlier command,
// or by the program before it sets a user event. It errs towards "may", and never asks the driver.

namespace rankscope::probe::opencl {

constexpr size_t kAllMemory = SIZE_MAX;

// The range may be written until `queue` or `event` has finished. Either may be null.
void NoteHostWrite(const void* queue, const void* event, const void* address, size_t size);

// How many have been noted. Take it before waiting, since other threads may note more meanwhile.
uint64_t HostWritesNoted();

// Forgets those of a queue or event among the first `noted`.
void ForgetHostWrites(const void* queue_or_event, uint64_t noted);

bool MayBeWrittenLater(const void* address, size_t size);

}  // namespace rankscope::probe::opencl
