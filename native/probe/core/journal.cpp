#include "probe/core/journal.h"

#include "probe/core/files.h"

namespace rankscope::probe {

void Journal::Open(const char* prefix, format::JournalState* state, uint8_t* stage) {
  prefix_ = prefix;
  state_ = state;
  stage_ = stage;
  writable_ = true;
}

void Journal::Append(const void* bytes, size_t size) {
  const auto* next = static_cast<const uint8_t*>(bytes);
  while (size > 0 && writable_) {
    const size_t staged = size_ - state_->flushed;
    // What would fill the stage whole goes straight to the file.
    const bool is_direct = staged == 0 && size >= format::kStageBytes;
    const size_t part =
        is_direct ? size - size % format::kStageBytes : Min<size_t>(size, format::kStageBytes - staged);
    if (!is_direct) memcpy(stage_ + staged, next, part);
    size_ += part;
    if (staged + part >= format::kStageBytes) WriteOut(is_direct ? next : stage_);
    next += part;
    size -= part;
  }
}

bool Journal::Holds(uint64_t position, const void* bytes, size_t size) const {
  if (!writable_ || position < segment_start_ || position + size > size_) return false;
  const uint64_t flushed = state_->flushed;
  const size_t in_file = Min<uint64_t>(size, flushed - Min(flushed, position));
  if (in_file > 0 && !FileHolds(prefix_, segment_start_, position - segment_start_, bytes, in_file))
    return false;
  return in_file == size || memcmp(stage_ + (position + in_file - flushed),
                                   static_cast<const uint8_t*>(bytes) + in_file, size - in_file) == 0;
}

void Journal::Commit() {
  if (writable_) StoreRelease(state_->written, size_);
}

void Journal::StartSegment() {
  Flush();
  // The empty file tells a reader where the staged bytes belong.
  writable_ = writable_ && WriteToFile(prefix_, size_, 0, nullptr, 0);
  segment_start_ = size_;
}

void Journal::WriteOut(const uint8_t* bytes) {
  if (!writable_) return;
  const uint64_t flushed = state_->flushed;
  writable_ = WriteToFile(prefix_, segment_start_, flushed - segment_start_, bytes, size_ - flushed);
  if (!writable_) return;
  StoreRelease(state_->flushed, size_);
  // A reader must see the new position before it sees the stage overwritten.
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

}  // namespace rankscope::probe
