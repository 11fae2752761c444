#pragma once

// Looks at every reduction, kept or not. A NaN or an infinity is always written down. A call is kept,
// whatever sampling says, when it brings one of a site's first such values, or integers larger than the site
// has had.

#include "probe/mpi/operation.h"
#include "probe/mpi/reduction_lanes.h"
#include "probe/mpi/reduction_replay.h"

namespace rankscope::probe::mpi {

// By site and direction: the marks of all its integers so far. They stay 0 for floats.
extern uint64_t usual_marks[format::kMaxSites][2];

void ExamineMarks(Thread& thread, const format::Call& call, Operation& operation, format::Direction direction,
                  uint64_t marks);

// Bytes from the first element to the last one's end of data. Only pair types have holes.
RANKSCOPE_INLINE uint64_t SpanOf(const Transfer& transfer) {
  const Datatype& type = *transfer.type;
  return type.extent == type.size ? transfer.size : (transfer.size / type.size - 1) * type.extent + type.size;
}

// 0 for a buffer that needs no closer look.
RANKSCOPE_INLINE uint64_t UnusualMarks(Thread& thread, uint32_t site, const Operation& operation,
                                       format::Direction direction) {
  const bool input = direction == format::Direction::kSend;
  const Transfer& transfer = input ? operation.send : operation.receive;
  if (transfer.size == 0 || !transfer.type->CanCapture()) return 0;
  const auto [lanes, computes] = ScreeningFor(*transfer.type, *operation.op);
  if (lanes == nullptr || !(input || computes)) return 0;
  const auto* bytes = static_cast<const uint8_t*>(transfer.address);
  const uint64_t span = SpanOf(transfer);
  uint64_t marks = 0;
  if (span == sizeof(uint64_t) || span == sizeof(uint32_t)) {
    if (!thread.CanRead(bytes, span)) return 0;
    uint32_t halves[2] = {};
    memcpy(&halves[0], bytes, sizeof(uint32_t));
    if (span == sizeof(uint64_t)) memcpy(&halves[1], bytes + sizeof(uint32_t), sizeof(uint32_t));
    marks = lanes->MarksOfWord(uint64_t{halves[1]} << 32 | halves[0]);
  } else {
    // The library is about to read all of it, so a fault between these ends would be the program's own.
    if (!thread.CanRead(bytes, 1) || !thread.CanRead(bytes + span - 1, 1)) return 0;
    marks = lanes->MarksOf(bytes, span);
  }
  if (marks == 0 || lanes->floating) return marks;
  return (marks & ~Observe(usual_marks[site][input ? 0 : 1])) != 0 ? marks : 0;
}

RANKSCOPE_INLINE void Screen(Thread& thread, const format::Call& call, Operation& operation,
                             format::Direction direction) {
  if (const uint64_t marks = UnusualMarks(thread, call.site, operation, direction)) {
    ExamineMarks(thread, call, operation, direction, marks);
  }
}

// `operation.send` is measured and about to be captured.
RANKSCOPE_INLINE void ScreenInput(Thread& thread, const format::Call& call, Operation& operation) {
  if (operation.op->name == nullptr) {
    ShareInputForReplay(thread, call, operation);
  } else {
    operation.send.type->Describe();
  }
  Screen(thread, call, operation, format::Direction::kSend);
}

// `operation.receive` holds the result and is about to be captured.
RANKSCOPE_INLINE void ScreenResult(Thread& thread, const format::Call& call, Operation& operation) {
  if (operation.op->name == nullptr) Replay(call, operation);
  Screen(thread, call, operation, format::Direction::kReceive);
}

}  // namespace rankscope::probe::mpi
