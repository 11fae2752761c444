#pragma once

#include <deque>
#include <string>

#include "addon/reader/journal.h"
#include "relay/outbox.h"

namespace rankscope::relay {

// Copies a process's history. Everything goes to the host's segment files, so a copy does not use the staging
// buffer.
class HistoryCopy {
 public:
  explicit HistoryCopy(std::string folder) : folder_(std::move(folder)) {}

  // Sends up to `quota` bytes, and returns whether the copy is then up to date.
  bool Update(const reader::File& state, uint64_t quota, Outbox& outbox);
  // The end of the last whole record that was sent.
  uint64_t position() const { return position_; }

 private:
  void Enter(const reader::Segment& segment, Outbox& outbox);
  void Advance(const std::string& bytes);

  std::string folder_;
  uint64_t segment_ = 0;
  uint64_t sent_ = 0;
  uint64_t next_record_ = 0;
  uint64_t position_ = 0;
  std::deque<uint64_t> evictable_;  // The host's finished segments, but for the first.
};

}  // namespace rankscope::relay
