#pragma once

#include "format/recording.h"
#include "probe/core/basics.h"
#include "probe/core/journal.h"

namespace rankscope::probe {

// The journal of kept calls and their buffers. Past the disk budget it holds its start and its newest part.

void OpenHistory();
// At exit: gives back the space that a short history has not needed.
void ReleaseUnusedHistory();

RANKSCOPE_EXPORT void KeepCall(const format::Call& call);

// Keeps the `header.size` bytes that start with `header`.
RANKSCOPE_EXPORT void KeepRecord(const format::RecordHeader& header);

// Keeps a capture whose bytes are one run. Bytes that the history has from a recent capture are not written
// again.
RANKSCOPE_EXPORT void KeepCapture(const format::Call& call, const format::Buffer& buffer, const void* bytes);

// Writes one record in parts, and holds the history's lock meanwhile. Reserve its size, then append it.
class RecordWriter {
 public:
  RecordWriter();
  ~RecordWriter();
  RecordWriter(const RecordWriter&) = delete;
  RecordWriter& operator=(const RecordWriter&) = delete;

  // Where the record will lie, and where its segment starts unless the budget runs out.
  uint64_t position() const { return journal_.size(); }
  uint64_t segment_start() const { return journal_.segment_start(); }

  void Reserve(uint64_t size);
  // For a record with a buffer, which the small records behind it must not evict.
  void ReserveWithTail(uint64_t size);
  // For a record that stands for a kept call's end.
  void CountCall(const format::Call& call);
  void Append(const void* bytes, size_t size) { journal_.Append(bytes, size); }

 private:
  Lock lock_;
  Journal& journal_;
};

// Writes one capture, and holds the history's lock meanwhile. Append `blocks` Blocks, then `buffer.captured`
// bytes. Those for which the budget has no room are left out.
class RANKSCOPE_EXPORT CaptureWriter {
 public:
  CaptureWriter(const format::Call& call, const format::Buffer& buffer, uint32_t blocks);
  ~CaptureWriter();
  CaptureWriter(const CaptureWriter&) = delete;
  CaptureWriter& operator=(const CaptureWriter&) = delete;

  void Append(const void* bytes, size_t size);

 private:
  Lock lock_;
  uint64_t remaining_ = 0;
};

}  // namespace rankscope::probe
