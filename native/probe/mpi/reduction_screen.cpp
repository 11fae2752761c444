#include "probe/mpi/reduction_screen.h"

#include <ctime>

#include "probe/core/breaks.h"
#include "probe/core/metadata.h"

namespace rankscope::probe::mpi {

uint64_t usual_marks[format::kMaxSites][2];

namespace {

constexpr uint64_t kKeptReports = 4;
constexpr uint64_t kKeptBytes = uint64_t{64} * 1024;

// How often one site has had a NaN, or an infinity, in its input or its result, and the first such call.
struct NonFiniteReport {
  uint64_t count;
  uint64_t written;
  uint64_t call;
  uint64_t number;
  uint64_t communicator;
  uint64_t sequence;
  int64_t unix_microseconds;
  int64_t element;
  const char* op;
};

enum Value : uint8_t { kNan, kInfinity };

struct SiteReports {
  NonFiniteReport by_side_and_value[2][2];
};

Mutex mutex;
SiteReports* reports[format::kMaxSites];
bool any_report;

void WriteMetadata(uint32_t site, int side, int value, NonFiniteReport& report) {
  report.written = report.count;
  MetadataRecord("reduction.non-finite")
      .Number("site", site)
      .Text("in", side == 0 ? "input" : "result")
      .Text("value", value == kNan ? "nan" : "infinity")
      .Number("calls", static_cast<int64_t>(report.count))
      .Number("call", static_cast<int64_t>(report.call))
      .Number("callNumber", static_cast<int64_t>(report.number))
      .Hex("communicator", report.communicator)
      .Number("sequence", static_cast<int64_t>(report.sequence))
      .Number("unixMicroseconds", report.unix_microseconds)
      .Number("element", report.element)
      .Text("operator", report.op == nullptr ? "" : report.op)
      .Write();
}

// While the job runs a count is written each time it doubles, so that a blown-up job does not fill the disk.
__attribute__((destructor)) void WriteFinalCounts() {
  if (!any_report || !IsRecording()) return;
  const Lock lock(mutex);
  for (uint32_t site = 0; site < format::kMaxSites; ++site) {
    for (int kind = 0; reports[site] != nullptr && kind < 4; ++kind) {
      NonFiniteReport& report = reports[site]->by_side_and_value[kind / 2][kind % 2];
      if (report.count != report.written) WriteMetadata(site, kind / 2, kind % 2, report);
    }
  }
}

// Returns whether this is one of the site's first few reports.
bool NoteNonFinite(Thread& thread, const format::Call& call, const Operation& operation, int side,
                   Value value, int64_t element) {
  const Lock lock(mutex, library.threads_overlap);
  SiteReports*& site = reports[call.site];
  if (site == nullptr) site = Allocate<SiteReports>();
  if (site == nullptr) return false;
  any_report = true;
  NonFiniteReport& report = site->by_side_and_value[side][value];
  if (report.count == 0) {
    // An input counts from the call's start, also where it is looked at afterwards.
    const uint64_t age = side == 0 ? Max(Ticks(), call.begin) - call.begin : 0;
    const int64_t microseconds =
        UnixMicroseconds() -
        static_cast<int64_t>(age / Max<uint64_t>(1, process.ticks_per_millisecond / 1000));
    const uint64_t communicator = operation.communicator == nullptr ? 0 : operation.communicator->identity;
    report = {
        0, 0, call.id, call.number, communicator, call.sequence, microseconds, element, operation.op->name};
    WriteSiteCountsMetadata(thread, call);
  }
  if (++report.count >= 2 * report.written) WriteMetadata(call.site, side, value, report);
  if (report.count == 1 && side == 0 && value == kNan)
    OfferBreak(BreakKind::kNan, "nan", report.op == nullptr ? "" : report.op, element);
  return report.count <= kKeptReports;
}

// The result has shown that the call matters. An input in place is gone by now, unless it was small.
void KeepInputLate(Thread& thread, const format::Call& call, const Operation& operation) {
  const Transfer& send = operation.send;
  const bool has_parts = send.type != nullptr && (send.division.peers == nullptr || send.parts != nullptr);
  if (has_parts && !send.in_place)
    return send.Capture(thread, call, format::Direction::kSend, send.size, kKeptBytes);
  for (const format::RecentCapture& recent : thread.file->recent_captures) {
    const bool same = recent.call.id == call.id && recent.call.sequence == call.sequence;
    if (!same || recent.buffer.direction != format::Direction::kSend) continue;
    return KeepCapture(call, recent.buffer, recent.bytes);
  }
}

}  // namespace

int64_t UnixMicroseconds() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec * 1'000'000 + now.tv_nsec / 1000;
}

void ExamineMarks(Thread& thread, const format::Call& call, Operation& operation, format::Direction direction,
                  uint64_t marks) {
  const int side = direction == format::Direction::kSend ? 0 : 1;
  const Transfer& transfer = operation.TransferFor(direction);
  const auto [lanes, computes] = ScreeningFor(*transfer.type, *operation.op);
  const bool input_is_late = ScreensInputLate(operation);
  if (input_is_late && side == 1) Screen(thread, call, operation, format::Direction::kSend);
  bool keep = !lanes->floating;
  if (lanes->floating) {
    const auto [nan, infinity] = FindNonFinite(*lanes, transfer.address, SpanOf(transfer), computes);
    const int64_t extent = transfer.type->extent;
    if (nan != NonFinite::kNone) keep |= NoteNonFinite(thread, call, operation, side, kNan, nan / extent);
    if (infinity != NonFinite::kNone)
      keep |= NoteNonFinite(thread, call, operation, side, kInfinity, infinity / extent);
  } else {
    __atomic_or_fetch(&usual_marks[call.site][side], marks, __ATOMIC_RELAXED);
  }
  if (!keep || operation.capture_limit != 0) return;
  operation.capture_limit = kKeptBytes;
  KeepSiteCounts(thread, call);
  if (side == 0 && !input_is_late) {
    operation.PrepareCapture();
  } else {
    KeepInputLate(thread, call, operation);
  }
}

}  // namespace rankscope::probe::mpi
