#include "relay/history_copy.h"

#include <unistd.h>

#include <algorithm>

namespace rankscope::relay {
namespace {

std::string FileOf(uint64_t segment) { return format::kHistoryPrefix + std::to_string(segment); }

}  // namespace

bool HistoryCopy::Update(const reader::File& state, uint64_t quota, Outbox& outbox) {
  reader::Journal history(folder_, reader::kHistory);
  const uint64_t written = history.Written();
  const std::vector<reader::Segment> segments = history.ListSegments(written);
  const uint64_t evicted_end =
      segments.front().end + state.Read<uint64_t>(offsetof(format::ProcessHeader, evicted_bytes));
  const auto holds_evicted = [&] { return !evictable_.empty() && evictable_.front() < evicted_end; };
  // Removes only segments that an earlier sync batch has finished, since a reader may still be in the others.
  for (; holds_evicted(); evictable_.pop_front())
    outbox.Add(format::CommandKind::kRemove, FileOf(evictable_.front()));

  for (const reader::Segment& segment : segments) {
    if (segment.start < segment_) continue;
    if (segment.start > segment_) Enter(segment, outbox);
    // Only damage leaves an end that no record can have, and waiting for the rest would be for ever.
    const uint64_t end = segment.end & ~uint64_t{7};
    std::string bytes(std::min(quota, end - std::min(end, sent_)) & ~uint64_t{7}, '\0');
    if (!bytes.empty()) {
      if (!history.Read(segment, sent_, bytes.data(), bytes.size())) return false;
      outbox.Write(FileOf(segment_), sent_ - segment_, bytes);
      Advance(bytes);
      quota -= bytes.size();
    }
    if (sent_ < end) return false;
  }
  return !holds_evicted();
}

void HistoryCopy::Enter(const reader::Segment& segment, Outbox& outbox) {
  // The segment before was evicted in the middle of a record.
  if (position_ < sent_) outbox.Add(format::CommandKind::kTruncate, FileOf(segment_), position_ - segment_);
  if (segment_ != 0) {
    evictable_.push_back(segment_);
    // The batch is kept until the host has it, so the node needs room only for what is still to be sent.
    unlink((folder_ + "/" + FileOf(segment_)).c_str());
  }
  segment_ = sent_ = next_record_ = position_ = segment.start;
  outbox.Write(FileOf(segment_), 0, {});
}

void HistoryCopy::Advance(const std::string& bytes) {
  const uint64_t end = sent_ + bytes.size();
  while (next_record_ < end) {
    position_ = next_record_;
    uint64_t size = 0;
    memcpy(&size, &bytes[next_record_ - sent_], sizeof size);
    if (size == 0 || size % 8 != 0 || size > INT64_MAX)
      throw reader::Damage("a record has an impossible length");
    next_record_ += size;
  }
  if (next_record_ == end) position_ = end;
  sent_ = end;
}

}  // namespace rankscope::relay
