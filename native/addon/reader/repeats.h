#pragma once

#include <optional>
#include <unordered_map>

#include "addon/reader/journal.h"
#include "format/repeats.h"

namespace rankscope::reader {

inline bool IsRepeat(const format::RecordHeader& header) {
  return header.kind == format::RecordKind::kEntry || header.kind == format::RecordKind::kExit;
}

// What an entry or an exit of format/repeats.h stands for.
struct Repeat {
  format::Call call;
  bool ends_kept_call;
  std::optional<uint32_t> counted_function;
  std::optional<format::EventRecord> event;
  std::optional<format::Buffer> buffer;
  // The capture's call differs from `call` by the tag that arrived.
  format::Call captured_call;
  uint64_t bytes_position;
};

// Remembers the records that others refer to. Make one for each batch of reads.
class Repeats {
 public:
  explicit Repeats(Journal& history) : history_(history) {}

  // `record` has the first bytes of the one at `position`, as many as an EntryRecord or all. Empty if the
  // segment has been evicted.
  std::optional<Repeat> Expand(const Segment& segment, uint64_t position, const void* record);

 private:
  // Reads the record that the one at `position` refers to.
  template <class Record>
  bool ReadEarlier(const Segment& segment, uint64_t position, const format::RecordHeader& header,
                   format::RecordKind kind, Record& record);
  const format::PatternRecord* PatternOfEntry(const Segment& segment);

  Journal& history_;
  std::unordered_map<uint64_t, format::PatternRecord> patterns_;
  // The latest entry.
  uint64_t entry_position_ = UINT64_MAX;
  format::EntryRecord entry_{};
};

}  // namespace rankscope::reader
