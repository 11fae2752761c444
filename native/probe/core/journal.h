#pragma once

#include "format/recording.h"
#include "probe/core/basics.h"

namespace rankscope::probe {

// Appends to a stream through its stage, a mapped staging buffer, so that what is committed survives a kill.
// The caller does the locking.
class Journal {
 public:
  void Open(const char* prefix, format::JournalState* state, uint8_t* stage);
  void Append(const void* bytes, size_t size);
  // Lets readers see all that was appended. Call it between records only.
  void Commit();
  // Goes on in a new file, so that the old one can be removed.
  void StartSegment();

  // Whether the current segment has these bytes at `position`.
  bool Holds(uint64_t position, const void* bytes, size_t size) const;

  uint64_t size() const { return size_; }
  uint64_t segment_start() const { return segment_start_; }

 private:
  void Flush() { WriteOut(stage_); }
  // Writes what is not yet in the file from `bytes`.
  void WriteOut(const uint8_t* bytes);

  const char* prefix_ = nullptr;
  format::JournalState* state_ = nullptr;
  uint8_t* stage_ = nullptr;
  uint64_t size_ = 0;
  uint64_t segment_start_ = 0;
  bool writable_ = false;
};

}  // namespace rankscope::probe
