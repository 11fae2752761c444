#pragma once

// Looks at every reduction, kept or not. A NaN or an infinity is always recorded. A call is kept,
// whatever sampling says, when it brings one of a site's first such values, or integers larger than the site
// has had.

#include "probe/mpi/operation.h"
#include "probe/mpi/reduction_lanes.h"
#include "probe/mpi/reduction_replay.h"

namespace rankscope::probe::mpi {

// By site and direction: the marks of all its integers so far. They stay 0 for floats.
extern uint64_t usual_marks[format::kMaxSites][2];

// The time by which the NaNs of different ranks are put in order.
int64_t UnixMicroseconds();

void ExamineMarks(Thread& thread, const format::Call& call, Operation& operation, format::Direction direction,
                  uint64_t marks);

// Bytes from the first element to the last one's end of data. Only pair types have holes.
RANKSCOPE_INLINE uint64_t SpanOf(const Transfer& transfer) {
  const Datatype& type = *transfer.type;
  return type.extent == type.size ? transfer.size : (transfer.size / type.size - 1) * type.extent + type.size;
}

// A sum or product is not finite where an input is not. So a large input that outlasts its call needs a look
// only once the result has a mark.
RANKSCOPE_INLINE bool ScreensInputLate(const Operation& operation) {
  constexpr uint64_t kLeastBytes = uint64_t{32} * 1024;
  const Transfer& send = operation.send;
  if (send.size < kLeastBytes || !operation.input_is_in_result || send.in_place || !send.type->CanCapture() ||
      operation.op->name == nullptr)
    return false;
  const auto [lanes, computes] = ScreeningFor(*send.type, *operation.op);
  return lanes != nullptr && lanes->floating && computes;
}

// Null for a buffer with nothing to look for.
RANKSCOPE_INLINE const Lanes* LanesToScreen(const Operation& operation, format::Direction direction) {
  const Transfer& transfer = operation.TransferFor(direction);
  if (transfer.size == 0 || !transfer.type->CanCapture()) return nullptr;
  const auto [lanes, computes] = ScreeningFor(*transfer.type, *operation.op);
  return direction == format::Direction::kSend || computes ? lanes : nullptr;
}

RANKSCOPE_INLINE bool IsWordSize(uint64_t size) {
  return size == sizeof(uint64_t) || size == sizeof(uint32_t);
}

RANKSCOPE_INLINE uint64_t WordAt(const void* address, uint64_t word_size) {
  uint64_t word = 0;
  uint32_t half = 0;
  if (__builtin_expect(word_size == sizeof word, true)) {
    memcpy(&word, address, sizeof word);
    return word;
  }
  memcpy(&half, address, sizeof half);
  return half;
}

RANKSCOPE_INLINE uint64_t MarksOf(const Lanes& lanes, const void* address, uint64_t size) {
  return IsWordSize(size) ? lanes.MarksOfWord(WordAt(address, size)) : lanes.MarksOf(address, size);
}

// Whether a buffer with these marks needs a closer look.
RANKSCOPE_INLINE bool AreUnusual(uint64_t marks, const Lanes& lanes, uint32_t site,
                                 format::Direction direction) {
  return marks != 0 &&
         (lanes.floating || (marks & ~LoadAcquire(usual_marks[site][static_cast<int>(direction)])) != 0);
}

// Returns whether the buffer was looked at.
RANKSCOPE_INLINE bool Screen(Thread& thread, const format::Call& call, Operation& operation,
                             format::Direction direction) {
  const Lanes* lanes = LanesToScreen(operation, direction);
  if (lanes == nullptr) return false;
  const Transfer& transfer = operation.TransferFor(direction);
  const auto* bytes = static_cast<const uint8_t*>(transfer.address);
  const uint64_t span = SpanOf(transfer);
  // The library is about to read all of it, so a fault between these ends would be the program's own.
  if (!thread.CanRead(bytes, 1) || !thread.CanRead(bytes + span - 1, 1)) return false;
  const uint64_t marks = MarksOf(*lanes, bytes, span);
  if (AreUnusual(marks, *lanes, call.site, direction))
    ExamineMarks(thread, call, operation, direction, marks);
  return true;
}

// `operation.send` is measured and about to be captured. Returns whether it was looked at.
RANKSCOPE_INLINE bool ScreenInput(Thread& thread, const format::Call& call, Operation& operation) {
  if (operation.op->name == nullptr) {
    ShareInputForReplay(thread, call, operation);
  } else {
    operation.send.type->Describe();
  }
  return ScreensInputLate(operation) || Screen(thread, call, operation, format::Direction::kSend);
}

// `operation.receive` holds the result and is about to be captured.
RANKSCOPE_INLINE void ScreenResult(Thread& thread, const format::Call& call, Operation& operation) {
  if (operation.op->name == nullptr) Replay(call, operation);
  Screen(thread, call, operation, format::Direction::kReceive);
}

}  // namespace rankscope::probe::mpi
