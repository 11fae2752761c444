#pragma once

#include "probe/core/process.h"

namespace rankscope::probe {

// Charges bytes as time. `paid_until` is when all that was charged so far will have been paid for.
struct RateLimit {
  uint64_t bytes_per_second;
  uint64_t burst_bytes;

  uint64_t TicksFor(uint64_t bytes) const {
    constexpr uint64_t kMaxCharge = uint64_t{1} << 36;  // Keeps the product within 64 bits.
    return Min(bytes, kMaxCharge) * process.ticks_per_millisecond / (bytes_per_second / 1000);
  }

  uint64_t After(uint64_t paid_until, uint64_t now, uint64_t bytes) const {
    return Max(paid_until, now - Min(now, TicksFor(burst_bytes))) + TicksFor(bytes);
  }
};

}  // namespace rankscope::probe
