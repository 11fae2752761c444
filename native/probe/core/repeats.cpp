#include "probe/core/repeats.h"

namespace rankscope::probe {
namespace {

constexpr uint64_t kMostBytes = sizeof(format::PatternRecord) + sizeof(format::EntryRecord) +
                                sizeof(format::ExitRecord) + format::kRecentCaptureBytes;

void Reserve(RecordWriter& writer, uint16_t parts) {
  (parts & format::kPartBuffer) != 0 ? writer.ReserveWithTail(kMostBytes) : writer.Reserve(kMostBytes);
}

// `size` is that of the buffer, if the record has one.
template <class Record>
void Append(RecordWriter& writer, Record& record, const format::Buffer& buffer, uint64_t size) {
  if ((record.parts & format::kPartBuffer) == 0) size = 0;
  struct {
    Record record;
    uint8_t bytes[format::kRecentCaptureBytes + sizeof(uint64_t)];
  } whole;
  record.header.size = sizeof record + ((size + 7) & ~uint64_t{7});
  whole.record = record;
  memset(whole.bytes + (size & ~uint64_t{7}), 0, sizeof(uint64_t));
  if (size > 0) memcpy(whole.bytes, reinterpret_cast<const void*>(buffer.address), size);
  writer.Append(&whole, record.header.size);
}

bool IsInReach(const RecordWriter& writer, uint64_t end) {
  return end > writer.segment_start() && writer.position() - end <= INT32_MAX;
}

}  // namespace

void Repeats::AppendEntry(RecordWriter& writer, const format::Call& call) {
  format::Call& base = pattern_.call;
  const uint64_t steps = (call.id - base.id) | (call.number - base.number) | (call.sequence - base.sequence);
  if (!IsInReach(writer, pattern_end_) || steps > UINT32_MAX) {
    base.id = call.id;
    base.number = call.number;
    base.sequence = call.sequence;
    writer.Append(&pattern_, sizeof pattern_);
    pattern_end_ = writer.position();
  }
  entry_.header.kind = format::RecordKind::kEntry;
  entry_.header.blocks = writer.position() - pattern_end_ + sizeof pattern_;
  entry_.id = call.id - base.id;
  entry_.number = call.number - base.number;
  entry_.sequence = call.sequence - base.sequence;
  Append(writer, entry_, pattern_.send, pattern_.send.size);
  entry_end_ = writer.position();
}

void Repeats::KeepEntry(Site& site, const format::Call& call, uint64_t operation, int32_t source_tag,
                        uint16_t parts) {
  RecordWriter writer;
  if ((parts & format::kPartCount) != 0 && !KeepOtherCounts(writer, site, call)) parts &= ~format::kPartCount;
  Reserve(writer, parts);
  entry_.begin = call.begin;
  entry_.operation = operation;
  entry_.tag = call.tag;
  entry_.source_tag = source_tag;
  entry_.parts = parts;
  AppendEntry(writer, call);
}

void Repeats::KeepExit(const format::Call& call, int32_t received_tag, uint16_t received_bytes,
                       uint16_t parts) {
  RecordWriter writer;
  Reserve(writer, parts);
  if (!IsInReach(writer, entry_end_)) {
    entry_.parts &= format::kPartKept;
    AppendEntry(writer, call);
  }
  const auto distance = static_cast<uint32_t>(writer.position() - entry_end_ + entry_.header.size);
  format::ExitRecord record{
      {0, format::RecordKind::kExit, distance}, call.end, received_tag, received_bytes, parts};
  Append(writer, record, pattern_.receive, received_bytes);
  if ((parts & format::kPartKept) != 0) writer.CountCall(call);
}

}  // namespace rankscope::probe
