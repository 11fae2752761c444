#pragma once

// Notices a change in a buffer that MPI or OpenCL may still use. It only reads, and only part of a large one.

#include "probe/core/thread.h"

namespace rankscope::probe {

// Adds some bytes to a checksum. False if they cannot be read.
RANKSCOPE_EXPORT bool AddToChecksum(Thread& thread, uintptr_t start, uint64_t size, uint64_t& sum);

// All of a run of bytes, or `limit` of them in stripes that are evenly spread from its start to its end.
class Stripes {
 public:
  Stripes() = default;
  Stripes(uintptr_t start, uint64_t size, uint64_t limit)
      : start_(start), size_(size), count_(size <= limit ? 1 : kCount), width_(Min(size, limit) / count_) {}

  uint64_t bytes() const { return count_ * width_; }

  // Calls `visit(start, size)` for each, until it returns false.
  template <class Visit>
  bool ForEach(Visit visit) const {
    for (uint64_t index = 0; index < count_; ++index) {
      if (!visit(start_ + (index == 0 ? 0 : (size_ - width_) * index / (count_ - 1)), width_)) return false;
    }
    return true;
  }

  bool AddTo(Thread& thread, uint64_t& sum) const {
    return ForEach([&](uintptr_t start, uint64_t size) { return AddToChecksum(thread, start, size, sum); });
  }

  uintptr_t start() const { return start_; }

 private:
  static constexpr uint64_t kCount = 9;  // Odd, so that one is in the middle.

  uintptr_t start_;
  uint64_t size_;
  uint64_t count_;
  uint64_t width_;
};

// Watches a buffer that is being filled. The data may arrive at any moment, but changes each byte only once.
// So a byte that is seen to change twice has also been written by the program. All zeros while it is idle.
class RANKSCOPE_EXPORT ArrivalWatch {
 public:
  static constexpr uint64_t kNone = UINT64_MAX;

  // Before the library is given the buffer. `call` says how much is worth watching.
  void Begin(Thread& thread, const format::Call& call, uintptr_t start, uint64_t size);
  void Look(Thread& thread);
  void End();

  explicit operator bool() const { return seen_ != nullptr; }
  int looks() const { return looks_; }
  // The offset of the first byte that has changed twice, or kNone.
  uint64_t written_at() const { return seen_ == nullptr ? kNone : written_at_; }

 private:
  Stripes stripes_;
  uint8_t* seen_;  // The bytes as last seen, and after them a flag for each that has changed.
  uint64_t written_at_;
  int looks_;
};

}  // namespace rankscope::probe
