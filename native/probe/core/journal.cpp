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
    const size_t part = Min<size_t>(size, format::kStageBytes - staged);
    memcpy(stage_ + staged, next, part);
    size_ += part;
    next += part;
    size -= part;
    if (staged + part == format::kStageBytes) Flush();
  }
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

void Journal::Flush() {
  if (!writable_) return;
  const uint64_t flushed = state_->flushed;
  writable_ = WriteToFile(prefix_, segment_start_, flushed - segment_start_, stage_, size_ - flushed);
  if (!writable_) return;
  StoreRelease(state_->flushed, size_);
  // A reader must see the new position before it sees the stage overwritten.
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

}  // namespace rankscope::probe
