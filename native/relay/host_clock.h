#pragma once

#include <cstdint>

#include "format/relay.h"

namespace rankscope::relay {

// The host's clock relative to this node's. Each exchange bounds the difference by its round trip, as in NTP;
// the tightest early one gives the offset, and the tightest recent one the drift.
class HostClock {
 public:
  HostClock();

  // The node's time of day, but never stepped.
  int64_t Now() const;
  void AddSample(int64_t asked, const format::Answer& answer, int64_t answered);

  // What to add to a time on this node to get the host's time.
  int64_t OffsetAt(int64_t time) const;
  int64_t error() const { return first_.error; }
  // Host seconds per second of this node.
  double rate() const { return 1 + drift_; }

 private:
  struct Sample {
    int64_t time;
    int64_t offset;
    int64_t error = INT64_MAX;
  };

  int64_t epoch_;
  int64_t window_end_ = 0;
  bool in_first_window_ = true;
  Sample first_{};
  Sample recent_{};
  double drift_ = 0;
};

}  // namespace rankscope::relay
