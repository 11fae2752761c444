#pragma once

#include <cstdint>
#include <ctime>
#include <limits>

namespace rankscope {

constexpr int64_t kMillisecond = 1'000'000;
constexpr int64_t kSecond = 1000 * kMillisecond;

inline int64_t Nanoseconds(clockid_t clock = CLOCK_MONOTONIC) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

// What two clocks showed at one moment.
template <class Time>
struct ClockReading {
  Time other;
  int64_t nanoseconds;
};

// The tightest of a few tries, since the process may be descheduled between the two clocks.
template <class ReadOther>
auto ReadBothClocks(ReadOther read_other, clockid_t clock) {
  using Time = decltype(read_other());
  ClockReading<Time> best{};
  Time best_gap = std::numeric_limits<Time>::max();
  for (int attempt = 0; attempt < 4; ++attempt) {
    const Time before = read_other();
    const int64_t nanoseconds = Nanoseconds(clock);
    const Time gap = read_other() - before;
    if (gap >= best_gap) continue;
    best_gap = gap;
    best = {before + gap / 2, nanoseconds};
  }
  return best;
}

// The time of day less the monotonic clock.
inline int64_t MonotonicEpoch() {
  const auto [monotonic, time_of_day] = ReadBothClocks([] { return Nanoseconds(); }, CLOCK_REALTIME);
  return time_of_day - monotonic;
}

}  // namespace rankscope
