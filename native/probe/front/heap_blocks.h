#pragma once

// The sizes that the program asked glibc's malloc for. The chunks alone would not do: they are rounded up,
// and no chunk can be found from a pointer into it.
//
// There is a table for each power of two, in which a block takes the slot for its address, whatever that
// held. So a block may be forgotten, but never for a much smaller one, and nothing needs a lock.

#include "probe/front/memory_events.h"

namespace rankscope::probe {

class HeapBlocks {
 public:
  static constexpr int kLargestShift = 40;

  void Start() { StoreRelease(least_size_, 1); }

  RANKSCOPE_INLINE bool Keeps(size_t size) const { return size > LoadAcquire(least_size_) - 1; }

  // `block` may be null, and is returned.
  RANKSCOPE_INLINE void* Add(void* block, size_t size) {
    const auto start = reinterpret_cast<uintptr_t>(block);
    if (start == 0) return block;
    HeapBlock& slot = SlotOf(start, ChunkSizeAt(start));
    StoreRelaxed(slot.start, start);
    StoreRelaxed(slot.end, start + size);
    if (size < kSmallBytes && ++small_blocks_ == kMaxSmallBlocks) StoreRelease(least_size_, kSmallBytes);
    return block;
  }

  RANKSCOPE_INLINE void Remove(uintptr_t start, size_t chunk_size) {
    if (!Keeps(chunk_size)) return;
    HeapBlock& slot = SlotOf(start, chunk_size);
    if (LoadAcquire(slot.start) == start) StoreRelaxed(slot.start, 0);
  }

  // Among the blocks below twice 2^`largest_shift` bytes.
  HeapBlock Find(uintptr_t address, int largest_shift = kLargestShift) const {
    for (int shift = largest_shift; shift >= kLeastShift; --shift) {
      for (uintptr_t back = 0; back <= 2; ++back) {
        const HeapBlock& slot = slots_[shift - kLeastShift][((address >> shift) - back) % kSlots];
        const HeapBlock block{LoadAcquire(slot.start), LoadAcquire(slot.end)};
        if (block.start != 0 && block.start <= address && address < block.end &&
            Keeps(block.end - block.start))
          return block;
      }
    }
    return {};
  }

 private:
  static constexpr int kLeastShift = 5;
  static constexpr uintptr_t kSlots = 1024;
  // A program that allocates small blocks by the million is not slowed down for them.
  static constexpr size_t kSmallBytes = 1024;
  static constexpr size_t kMaxSmallBlocks = 1 << 20;

  RANKSCOPE_INLINE HeapBlock& SlotOf(uintptr_t start, size_t chunk_size) {
    const int shift = Min(kLargestShift, 63 - __builtin_clzll(chunk_size | 1 << kLeastShift));
    return slots_[shift - kLeastShift][(start >> shift) % kSlots];
  }

  static inline __thread size_t small_blocks_;

  alignas(64) size_t least_size_;  // 0 while none is kept.
  alignas(64) HeapBlock slots_[kLargestShift - kLeastShift + 1][kSlots];
};

}  // namespace rankscope::probe
