#pragma once

#include "format/repeats.h"
#include "probe/core/site_counts.h"

namespace rankscope::probe {

// Writes the calls of one pattern to the history, as format/repeats.h describes. Each buffer has at most
// kRecentCaptureBytes, and is readable.
class RANKSCOPE_EXPORT Repeats {
 public:
  // The pattern is written only once a call needs it.
  void Reset(const format::PatternRecord& pattern) {
    pattern_ = pattern;
    pattern_end_ = 0;
  }

  // A kept call with kPartCount gets all the counts that it needs.
  void KeepEntry(Site& site, const format::Call& call, uint64_t operation, int32_t source_tag,
                 uint16_t parts);
  void KeepExit(const format::Call& call, int32_t received_tag, uint16_t received_bytes, uint16_t parts);

 private:
  // Appends `entry_` for this call, and the pattern if it cannot refer to the last one.
  void AppendEntry(RecordWriter& writer, const format::Call& call);

  // Where these two were last written, or 0.
  uint64_t pattern_end_;
  uint64_t entry_end_;
  format::EntryRecord entry_;
  format::PatternRecord pattern_;
};

}  // namespace rankscope::probe
