#pragma once

// What the preloaded library tells the core of the memory that the program allocates and gives up.

#include "probe/core/basics.h"

namespace rankscope::probe {

enum class Release : uint8_t { kFreed, kReallocated, kUnmapped };

class BufferInUse;

// The buffers in use, by the address of their first byte. The core writes it. Each `free` reads a word or
// two of it without a lock, and calls the core only if those are set.
struct BufferIndex {
  static constexpr int kLineShift = 8;
  static constexpr int kRegionShift = 16;
  static constexpr uintptr_t kSlots = 4096;

  BufferInUse* lines[kSlots];  // The first of a list.
  uint32_t regions[kSlots];    // How many there are.
  size_t size;

  // Whether a buffer may begin in these bytes, of which there is at least one.
  RANKSCOPE_INLINE bool MayHold(uintptr_t start, size_t bytes) const {
    constexpr size_t kFewLines = 8 << kLineShift;
    return bytes <= kFewLines ? IsAnySet(lines, start >> kLineShift, (start + bytes - 1) >> kLineShift)
                              : LoadAcquire(size) != 0 && IsAnySet(regions, start >> kRegionShift,
                                                                   (start + bytes - 1) >> kRegionShift);
  }

 private:
  template <class Slot>
  RANKSCOPE_INLINE static bool IsAnySet(const Slot* slots, uintptr_t first, uintptr_t last) {
    if (last - first >= kSlots) return true;
    for (uintptr_t slot = first; slot <= last; ++slot) {
      if (LoadAcquire(slots[slot % kSlots]) != Slot{}) return true;
    }
    return false;
  }
};

struct MemoryListener {
  const BufferIndex* index;
  // Called before the memory is given up, on any thread, and perhaps in a signal handler.
  void (*releasing)(uintptr_t start, size_t size, Release how);
};

// The bytes that the program asked malloc for.
struct HeapBlock {
  uintptr_t start;
  uintptr_t end;
};

// The block that holds an address; all zeros if none is known. It may be stale: see IsBlockIntact.
using FindHeapBlockFunction = HeapBlock (*)(uintptr_t address);

// glibc keeps each block in a chunk, whose size and three flags are in the word before the block.
RANKSCOPE_INLINE size_t ChunkSizeAt(uintptr_t start) {
  return reinterpret_cast<const size_t*>(start)[-1] & ~size_t{7};
}

RANKSCOPE_INLINE bool IsChunkMapped(uintptr_t start) {
  return (reinterpret_cast<const size_t*>(start)[-1] & 2) != 0;
}

// Whether that word agrees. A chunk is padded by a few bytes, or to whole pages if it is mapped by itself.
inline bool IsBlockIntact(const HeapBlock& block) {
  return ChunkSizeAt(block.start) - (block.end - block.start) <=
         (IsChunkMapped(block.start) ? 2 * arch::PageSize() : 64);
}

using ListenToMemoryFunction = FindHeapBlockFunction (*)(const MemoryListener*);
constexpr const char* kListenToMemorySymbol = "rankscope_listen_to_memory";

}  // namespace rankscope::probe
