#include "relay/host_clock.h"

#include <algorithm>
#include <cstdlib>

#include "format/clock.h"

namespace rankscope::relay {
namespace {

constexpr int64_t kWindow = kSecond;

}  // namespace

HostClock::HostClock() : epoch_(MonotonicEpoch()) {}

int64_t HostClock::Now() const { return epoch_ + Nanoseconds(); }

void HostClock::AddSample(int64_t asked, const format::Answer& answer, int64_t answered) {
  const int64_t at_most = answer.received - asked;
  const int64_t at_least = answer.sent - answered;
  const Sample sample{asked + (answered - asked) / 2, at_least + (at_most - at_least) / 2,
                      std::max<int64_t>(0, at_most - at_least) / 2};
  if (window_end_ == 0) window_end_ = answered + kWindow;
  if (sample.error < recent_.error) recent_ = sample;
  if (in_first_window_) first_ = recent_;
  if (answered < window_end_) return;

  // The drift is changed only if a measurement rules out the current estimate.
  const int64_t deviation = std::llabs(recent_.offset - OffsetAt(recent_.time));
  if (deviation > recent_.error + first_.error) {
    drift_ =
        static_cast<double>(recent_.offset - first_.offset) / static_cast<double>(recent_.time - first_.time);
  }
  in_first_window_ = false;
  window_end_ = answered + kWindow;
  recent_ = {};
}

int64_t HostClock::OffsetAt(int64_t time) const {
  return first_.offset + static_cast<int64_t>(drift_ * static_cast<double>(time - first_.time));
}

}  // namespace rankscope::relay
