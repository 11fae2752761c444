#pragma once

#include <memory>
#include <string>
#include <vector>

#include "addon/reader/file.h"
#include "format/recording.h"

namespace rankscope::reader {

struct JournalKind {
  const char* prefix;
  size_t state_offset;
  size_t stage_offset;
};

extern const JournalKind kMetadata;
extern const JournalKind kHistory;

// Bytes of a journal that lie in one file. The last segment's may still be in the stage (staging buffer).
struct Segment {
  uint64_t start;
  uint64_t end;
};

// Reads a journal while its process may be appending to it. Make one for each batch of reads: it holds files
// open.
class Journal {
 public:
  Journal(const std::string& folder, const JournalKind& kind);

  uint64_t Written() const;
  // What exists of the first `written` bytes, in order.
  std::vector<Segment> ListSegments(uint64_t written) const;
  // False if the segment has been evicted.
  bool Read(const Segment& segment, uint64_t position, void* destination, size_t size);
  // Later reads within these bytes need no system call.
  void Preload(const Segment& segment, uint64_t position, size_t size);

 private:
  uint64_t Flushed() const;

  std::string folder_;
  const JournalKind& kind_;
  File state_;
  std::unique_ptr<File> segment_file_;
  uint64_t segment_start_ = 0;
  uint64_t known_flushed_ = 0;
  uint64_t preloaded_start_ = 0;
  std::vector<uint8_t> preloaded_;
};

}  // namespace rankscope::reader
