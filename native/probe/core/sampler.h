#pragma once

#include "probe/core/process.h"

namespace rankscope::probe {

// Chooses the calls of one site that the history keeps.
//
// Keeping a call costs time, in proportion to its bytes, and `paid_until` is when the site will have paid for
// all that it kept. A site that is not in debt keeps every call. One in debt keeps a call only if the call's
// level outweighs the debt. Levels come from a hash of the ticket, half as many at each step up, so ranks
// that give a collective the same ticket keep nested sets of its instances without talking to each other.
class RANKSCOPE_EXPORT Sampler {
 public:
  // `watched` is the site's byte in the state file.
  RANKSCOPE_INLINE bool Wants(uint64_t now, uint64_t ticket, uint8_t watched) const {
    const uint64_t level = __builtin_clzll(ticket * kGoldenRatio | 1);
    return now + level * ticks_per_level_ >= paid_until_ || watched != watched_;
  }

  // Pays for a call whose largest buffer has `bytes`, and returns how much of each buffer to keep.
  uint64_t Admit(uint64_t now, uint64_t bytes, uint8_t watched);

  uint8_t watched() const { return watched_; }

 private:
  uint64_t paid_until_ = 0;
  uint64_t ticks_per_level_ = 0;
  uint8_t watched_ = 0;
};

}  // namespace rankscope::probe
