#pragma once

#include "probe/core/process.h"

namespace rankscope::probe {

// Chooses the calls of one site that the history keeps.
//
// This is a leaky bucket. Keeping a call is charged as time, in proportion to its bytes, and `paid_until` is
// when the site will have paid for all that it kept. A site that is not in debt keeps every call. One in debt
// keeps a call only if the call's level outweighs the debt. The level is the number of leading zeros in a
// hash of the call's number. All ranks give a collective the same number, so they keep nested sets of its
// instances without communicating.
class RANKSCOPE_EXPORT Sampler {
 public:
  // `watched` is the site's byte in the state file.
  RANKSCOPE_INLINE bool Wants(uint64_t now, uint64_t number, uint8_t watched) const {
    const uint64_t level = __builtin_clzll(number * kGoldenRatio | 1);
    return now + level * ticks_per_level_ >= paid_until_ || watched != watched_;
  }

  // Charges for a call whose largest buffer has `bytes`, and returns how much of each buffer to keep.
  uint64_t Admit(uint64_t now, uint64_t bytes, uint8_t watched);

  uint8_t watched() const { return watched_; }

 private:
  uint64_t paid_until_ = 0;
  uint64_t ticks_per_level_ = 0;
  uint8_t watched_ = 0;
};

}  // namespace rankscope::probe
