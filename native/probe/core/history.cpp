#include "probe/core/history.h"

#include "probe/core/files.h"
#include "probe/core/journal.h"
#include "probe/core/process.h"

namespace rankscope::probe {
namespace {

constexpr uint64_t kLargestSegment = 64 << 20;
constexpr uint64_t kSegmentsInBudget = 12;

struct Segment {
  uint64_t start;
  uint64_t size;
  uint64_t calls;
  Segment* newer;
};

Mutex mutex;
Journal journal;
uint64_t calls_in_segment;
// The finished segments that may be evicted: all but the first.
Segment* oldest;
Segment* newest;

uint64_t SegmentSize() { return Min(kLargestSegment, process.budget_bytes / kSegmentsInBudget); }

// The newest finished segment stays, so that a watched buffer larger than the budget can still be read.
void EvictOverBudget() {
  format::ProcessHeader& header = process.state->header;
  const uint64_t allowed = process.budget_bytes - process.budget_bytes / 4 - SegmentSize();
  while (oldest != newest && journal.size() - header.evicted_bytes > allowed) {
    Segment* evicted = oldest;
    oldest = evicted->newer;
    header.evicted_calls += evicted->calls;
    Publish(header.evicted_bytes, header.evicted_bytes + evicted->size);
    RemoveFile(format::kHistoryPrefix, evicted->start);
    free(evicted);
  }
}

void StartSegmentIfDue() {
  const uint64_t start = journal.segment_start();
  if (journal.size() - start < SegmentSize()) return;
  journal.StartSegment();
  if (Segment* finished = start == 0 ? nullptr : Allocate<Segment>()) {
    *finished = {start, journal.size() - start, calls_in_segment, nullptr};
    (newest == nullptr ? oldest : newest->newer) = finished;
    newest = finished;
  }
  calls_in_segment = 0;
  EvictOverBudget();
}

// Each doubling of the process's age halves the error of a tick's length.
void CalibrateIfDue(uint64_t now) {
  static uint64_t calibrated_age;
  const uint64_t age = now - process.state->header.start_ticks;
  if (age / 2 < calibrated_age) return;
  calibrated_age = age;
  CalibrateClock();
}

}  // namespace

void OpenHistory() {
  journal.Open(format::kHistoryPrefix, &process.state->header.history, process.state->history_stage);
}

void KeepCall(const format::Call& call) {
  const format::CallRecord record{{sizeof record, format::RecordKind::kCall, 0}, call};
  const Lock lock(mutex);
  StartSegmentIfDue();
  journal.Append(&record, sizeof record);
  journal.Commit();
  ++calls_in_segment;
  CalibrateIfDue(call.end);
}

void KeepRecord(const format::RecordHeader& header) {
  const Lock lock(mutex);
  StartSegmentIfDue();
  journal.Append(&header, header.size);
  journal.Commit();
}

CaptureWriter::CaptureWriter(const format::Call& call, const format::Buffer& buffer, uint32_t blocks)
    : lock_(mutex), remaining_((blocks * sizeof(format::Block) + buffer.captured + 7) & ~uint64_t{7}) {
  const format::CaptureRecord record{
      {sizeof record + remaining_, format::RecordKind::kCapture, blocks}, call, buffer};
  StartSegmentIfDue();
  journal.Append(&record, sizeof record);
  if (buffer.captured < buffer.size) ++process.state->header.cut_captures;
}

CaptureWriter::~CaptureWriter() {
  const uint64_t padding = 0;
  while (remaining_ > 0) Append(&padding, sizeof padding);
  journal.Commit();
}

void CaptureWriter::Append(const void* bytes, size_t size) {
  size = Min(size, remaining_);
  journal.Append(bytes, size);
  remaining_ -= size;
}

}  // namespace rankscope::probe
