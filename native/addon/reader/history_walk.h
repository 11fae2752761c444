#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "addon/reader/journal.h"

namespace rankscope::reader {

constexpr uint64_t kScanBytes = uint64_t{256} << 10;

inline bool IsCapture(const format::RecordHeader& header) {
  return header.kind == format::RecordKind::kCapture || header.kind == format::RecordKind::kUnchangedCapture;
}

// How much to read next, after a read of `window` bytes whose last record went on for `skipped` more. Among
// large buffers, small reads save copying them.
inline uint64_t NextWindowBytes(uint64_t window, uint64_t skipped) {
  constexpr uint64_t kLeast = uint64_t{2} << 10;
  return skipped > 2 * kLeast ? kLeast : std::clamp(2 * window, kLeast, kScanBytes);
}

inline void CheckCounts(const format::RecordHeader& header) {
  if (header.blocks > format::kMaxSites ||
      header.size != sizeof(format::SiteCountsRecord) + header.blocks * sizeof(format::SiteCount)) {
    throw Damage("the call counts in the history have an impossible length");
  }
}

// Calls `visit(position, start)` for each record of `segment` from `position` on. `start` has the record's
// first bytes, whatever its kind. False if the segment has been evicted meanwhile.
template <class Visit>
bool ForEachRecord(Journal& history, const Segment& segment, uint64_t position, Visit visit) {
  std::vector<uint8_t> window;
  for (uint64_t wanted = NextWindowBytes(0, 0); position < segment.end;) {
    window.resize(std::min(wanted, segment.end - position));
    if (!history.Read(segment, position, window.data(), window.size())) return false;
    const uint64_t window_start = position;
    const uint64_t window_end = position + window.size();
    do {
      format::CaptureRecord start{};
      memcpy(&start, &window[position - window_start],
             std::min<uint64_t>(sizeof start, window_end - position));
      const uint64_t size = start.header.size;
      if (size < sizeof start.header || size % 8 != 0 || size > segment.end - position) {
        throw Damage("a record in the history has an impossible length");
      }
      visit(position, start);
      position += size;
    } while (position + (window_end == segment.end ? 1 : sizeof(format::CaptureRecord)) <= window_end);
    wanted = NextWindowBytes(window.size(), position - std::min(position, window_end));
  }
  return true;
}

}  // namespace rankscope::reader
