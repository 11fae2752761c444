#include "probe/core/history.h"

#include "probe/core/files.h"
#include "probe/core/process.h"
#include "probe/core/valgrind.h"

namespace rankscope::probe {
namespace {

constexpr uint64_t kMaxSegmentBytes = 64 << 20;
constexpr uint64_t kMinSegmentBytes = format::kStageBytes / 2;
constexpr uint64_t kSegmentsInShare = 9;
// What is kept of a buffer for which the budget has no room.
constexpr uint64_t kCutBytes = format::kStageBytes / 4;
// Room behind each buffer for small records, such as MPI_Finalize's. In a full budget a new segment evicts
// the one before it, so without this they could evict the newest buffer.
constexpr uint64_t kTailBytes = 4096;
// For less, a comparison costs as much as it saves.
constexpr uint64_t kLeastComparedBytes = 4096;
constexpr size_t kRememberedCaptures = 64;

struct RememberedCapture {
  uint64_t fingerprint;
  uint64_t bytes_position;
};

struct Segment {
  uint64_t start;
  uint64_t size;
  uint64_t calls;
  Segment* newer;
};

RANKSCOPE_RESET_AT_FORK Mutex mutex;
RANKSCOPE_RESET_AT_FORK Journal journal;
RANKSCOPE_RESET_AT_FORK uint64_t calls_in_segment;
// Where in the journal the room behind the newest buffer ends.
RANKSCOPE_RESET_AT_FORK uint64_t tail_end;
// The finished segments that may be evicted: all but the first.
RANKSCOPE_RESET_AT_FORK Segment* oldest;
RANKSCOPE_RESET_AT_FORK Segment* newest;
RANKSCOPE_RESET_AT_FORK RememberedCapture remembered[kRememberedCaptures];

// The size of the finished segments on disk, and the budget claimed for them and the current segment.
RANKSCOPE_RESET_AT_FORK uint64_t finished_bytes;
RANKSCOPE_RESET_AT_FORK uint64_t claimed;
// What JoinBudget claimed for the end of the first segment, which is never evicted.
RANKSCOPE_RESET_AT_FORK uint64_t prepaid;

uint64_t SegmentSize() {
  return Max(kMinSegmentBytes, Min(kMaxSegmentBytes, process.history_share / kSegmentsInShare));
}

uint64_t CurrentBytes() { return journal.size() - journal.segment_start(); }

bool IsSegmentFull() { return CurrentBytes() >= SegmentSize() && journal.size() >= tail_end; }

// The history's size on disk once `more` bytes are appended. The rest is in the stage.
uint64_t BytesOnDisk(uint64_t more) {
  return finished_bytes + (CurrentBytes() + more) / format::kStageBytes * format::kStageBytes;
}

void EvictOldest() {
  format::ProcessHeader& header = process.state->header;
  Segment* evicted = oldest;
  oldest = evicted->newer;
  if (oldest == nullptr) newest = nullptr;
  header.evicted_calls += evicted->calls;
  StoreRelease(header.evicted_bytes, header.evicted_bytes + evicted->size);
  RemoveFile(format::kHistoryPrefix, evicted->start);
  finished_bytes -= evicted->size;
  free(evicted);
  const uint64_t surplus = claimed - Min(claimed, BytesOnDisk(0));
  ReleaseSpace(surplus);
  claimed -= surplus;
}

void FinishSegment() {
  const uint64_t start = journal.segment_start();
  const uint64_t size = CurrentBytes();
  journal.StartSegment();
  finished_bytes += size;
  if (start == 0) {
    const uint64_t staged = size % format::kStageBytes;
    OverdrawSpace(staged);
    ReleaseSpace(__atomic_exchange_n(&prepaid, 0, __ATOMIC_RELAXED));
    claimed += staged;
  } else if (Segment* finished = Allocate<Segment>()) {
    *finished = {start, size, calls_in_segment, nullptr};
    (newest == nullptr ? oldest : newest->newer) = finished;
    newest = finished;
  }
  calls_in_segment = 0;
  // The newest finished segment stays, so that a watched buffer larger than the share can still be read.
  while (oldest != newest && finished_bytes + SegmentSize() > process.history_share) EvictOldest();
}

// If other processes have filled the budget, evicts this process's older history, if need be all but the
// stage.
bool MakeRoom(uint64_t size) {
  if (IsSegmentFull()) FinishSegment();
  for (uint64_t needed = 0; (needed = BytesOnDisk(size)) > claimed;) {
    if (ClaimSpace(needed - claimed, format::Claim::kHistory)) {
      claimed = needed;
    } else if (oldest != nullptr) {
      EvictOldest();
    } else if (CurrentBytes() > 0 && IsRecording()) {
      FinishSegment();
    } else {
      return false;
    }
  }
  return true;
}

// For a record that can neither be cut nor left out. The next one evicts it.
void ForceRoom(uint64_t size) {
  if (MakeRoom(size)) return;
  OverdrawSpace(BytesOnDisk(size) - claimed);
  claimed = BytesOnDisk(size);
}

// Whether evicting could make room for so large a record.
bool MayFit(uint64_t size) {
  if (size < format::kStageBytes) return true;
  const uint64_t left = SpaceLeft(format::Claim::kHistory);
  uint64_t evictable = journal.segment_start() == 0 ? 0 : CurrentBytes();
  for (const Segment* segment = oldest; segment != nullptr && size > left; segment = segment->newer)
    evictable += segment->size;
  return size <= left + evictable;
}

// Each doubling of the process's age halves the error of a tick's length.
void CalibrateIfDue(uint64_t now) {
  static RANKSCOPE_RESET_AT_FORK uint64_t calibrated_age;
  const uint64_t age = now - process.state->header.start_ticks;
  if (age / 2 < calibrated_age) return;
  calibrated_age = age;
  CalibrateClock();
}

// Of a few words. It only picks the capture that is worth a comparison.
uint64_t FingerprintOf(const void* bytes, uint64_t size) {
  constexpr uint64_t kSteps = 15;
  uint64_t fingerprint = size;
  for (uint64_t step = 0, word = 0; step <= kSteps; ++step) {
    memcpy(&word, static_cast<const uint8_t*>(bytes) + (size - sizeof word) * step / kSteps, sizeof word);
    fingerprint = Mix(fingerprint + word);
  }
  return fingerprint;
}

bool KeepIfUnchanged(const format::Call& call, const format::Buffer& buffer, const void* bytes,
                     uint64_t fingerprint) {
  const Lock lock(mutex);
  const RememberedCapture& earlier = remembered[fingerprint % kRememberedCaptures];
  if (earlier.fingerprint != fingerprint) return false;
  const format::UnchangedCaptureRecord record{
      {{sizeof record, format::RecordKind::kUnchangedCapture, 0}, call, buffer}, earlier.bytes_position};
  tail_end = 0;
  // Making room may end the segment that has the bytes.
  if (!MakeRoom(sizeof record + kTailBytes) || !journal.Holds(earlier.bytes_position, bytes, buffer.captured))
    return false;
  tail_end = journal.size() + sizeof record + kTailBytes;
  journal.Append(&record, sizeof record);
  journal.Commit();
  if (buffer.captured < buffer.size) ++process.state->header.cut_captures;
  return true;
}

}  // namespace

void OpenHistory() {
  prepaid = format::kStageBytes;
  journal.Open(format::kHistoryPrefix, &process.state->header.history, process.state->history_stage);
}

void ReleaseUnusedHistory() {
  // Without the lock, which a thread that exits from a signal handler may hold.
  ReleaseSpace(__atomic_exchange_n(&prepaid, 0, __ATOMIC_RELAXED));
}

void KeepCall(const format::Call& call) {
  const format::CallRecord record{{sizeof record, format::RecordKind::kCall, 0}, call};
  RecordWriter writer;
  writer.Reserve(sizeof record);
  writer.Append(&record, sizeof record);
  writer.CountCall(call);
}

void KeepRecord(const format::RecordHeader& header) {
  const Lock lock(mutex);
  ForceRoom(header.size);
  journal.Append(&header, header.size);
  journal.Commit();
}

void KeepCapture(const format::Call& call, const format::Buffer& buffer, const void* bytes) {
  if (buffer.captured < kLeastComparedBytes || is_under_valgrind)
    return CaptureWriter(call, buffer, 0).Append(bytes, buffer.captured);
  const uint64_t fingerprint = FingerprintOf(bytes, buffer.captured);
  if (KeepIfUnchanged(call, buffer, bytes, fingerprint)) return;
  CaptureWriter writer(call, buffer, 0);
  remembered[fingerprint % kRememberedCaptures] = {fingerprint, journal.size()};
  writer.Append(bytes, buffer.captured);
}

RecordWriter::RecordWriter() : lock_(mutex), journal_(journal) {
  if (IsSegmentFull()) FinishSegment();
}

RecordWriter::~RecordWriter() { journal_.Commit(); }

void RecordWriter::Reserve(uint64_t size) { ForceRoom(size); }

void RecordWriter::ReserveWithTail(uint64_t size) {
  tail_end = 0;
  ForceRoom(size + kTailBytes);
  tail_end = journal_.size() + size + kTailBytes;
}

void RecordWriter::CountCall(const format::Call& call) {
  ++calls_in_segment;
  CalibrateIfDue(call.end);
}

CaptureWriter::CaptureWriter(const format::Call& call, const format::Buffer& buffer, uint32_t blocks)
    : lock_(mutex) {
  format::CaptureRecord record{{0, format::RecordKind::kCapture, blocks}, call, buffer};
  const auto size = [&] {
    return sizeof record + ((blocks * sizeof(format::Block) + record.buffer.captured + 7) & ~uint64_t{7});
  };
  tail_end = 0;
  if (!MayFit(size() + kTailBytes) || !MakeRoom(size() + kTailBytes)) {
    record.buffer.captured = Min(buffer.captured, kCutBytes);
    ForceRoom(size() + kTailBytes);
  }
  tail_end = journal.size() + size() + kTailBytes;
  record.header.size = size();
  remaining_ = size() - sizeof record;
  journal.Append(&record, sizeof record);
  if (record.buffer.captured < buffer.size) ++process.state->header.cut_captures;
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
