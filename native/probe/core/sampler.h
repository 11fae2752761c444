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
  bool Wants(uint64_t now, uint64_t ticket) const {
    constexpr uint64_t kMillisecondsPerLevel = 200;
    const uint64_t level = __builtin_ctzll(Mix(ticket) | uint64_t{1} << 40);
    return now + level * kMillisecondsPerLevel * process.ticks_per_millisecond >= paid_until_;
  }

  // Pays for a call whose largest buffer has `bytes`, and returns how much of each buffer to keep.
  uint64_t Admit(uint64_t now, uint64_t bytes, bool watched);

  bool watched() const { return watched_; }

 private:
  uint64_t paid_until_ = 0;
  bool watched_ = false;
};

}  // namespace rankscope::probe
