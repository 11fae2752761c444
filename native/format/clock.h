#pragma once

#include <cstdint>
#include <ctime>

namespace rankscope {

constexpr int64_t kMillisecond = 1'000'000;
constexpr int64_t kSecond = 1000 * kMillisecond;

inline int64_t Nanoseconds(clockid_t clock = CLOCK_MONOTONIC) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

// The time of day less the monotonic clock. It is the tightest of a few tries, since the process may be
// descheduled between two readings.
inline int64_t MonotonicEpoch() {
  int64_t best = 0;
  int64_t best_gap = INT64_MAX;
  for (int attempt = 0; attempt < 4; ++attempt) {
    const int64_t before = Nanoseconds();
    const int64_t time_of_day = Nanoseconds(CLOCK_REALTIME);
    const int64_t gap = Nanoseconds() - before;
    if (gap >= best_gap) continue;
    best_gap = gap;
    best = time_of_day - (before + gap / 2);
  }
  return best;
}

}  // namespace rankscope
