#pragma once

// Records what befell a buffer that MPI or OpenCL may still use. extension/features/misuse/buffer-faults.ts
// has the messages.

#include "probe/core/thread.h"
#include "probe/front/memory_events.h"

namespace rankscope::probe {

enum class BufferRole : uint8_t {
  kSend,
  kReceive,
  kOrigin,  // Of a one-sided call.
  kWindow,
  kFile,
  kHost,  // Of an OpenCL command.
};

struct BufferFault {
  const char* fault;  // A literal.
  uint32_t site;      // Of the call that was given the buffer.
  BufferRole role;
  uint32_t place = 0;    // The site at which its memory ended.
  uint32_t seen_at = 0;  // The call at which the fault was seen.
  uint64_t value = 0;
  uint64_t limit = 0;
};

// Only the first of each fault at a site and place is written.
__attribute__((cold)) RANKSCOPE_EXPORT void ReportBufferFault(const BufferFault& fault);

// The heap block that holds an address, if the probe saw it allocated; else `start` is 0.
RANKSCOPE_EXPORT HeapBlock HeapBlockAt(Thread& thread, uintptr_t address);

// Reports bytes that begin in a heap block and run past its end.
RANKSCOPE_EXPORT void CheckHeapBlock(Thread& thread, uint32_t site, BufferRole role, uintptr_t start,
                                     uint64_t size);

}  // namespace rankscope::probe
