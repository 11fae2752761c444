#include "addon/reader/repeats.h"

#include <cstring>

namespace rankscope::reader {
namespace {

using format::EntryRecord;
using format::ExitRecord;
using format::PatternRecord;

constexpr size_t kMaxPatterns = 4096;

[[noreturn]] void Reject() { throw Damage("a repeated call in the history is impossible"); }

template <class Record>
Record CopyOf(const void* bytes, const format::RecordHeader& header) {
  if (header.size < sizeof(Record)) Reject();
  Record record{};
  memcpy(&record, bytes, sizeof record);
  return record;
}

format::Call CallOf(const PatternRecord& pattern, const EntryRecord& entry) {
  format::Call call = pattern.call;
  call.id += entry.id;
  call.begin = entry.begin;
  call.number += entry.number;
  call.sequence += entry.sequence;
  call.tag = entry.tag;
  call.flags = (entry.parts & format::kPartKept) != 0 ? format::kKept : 0;
  return call;
}

format::EventRecord PostedEvent(const PatternRecord& pattern, const EntryRecord& entry,
                                const format::Call& call) {
  format::EventRecord event = pattern.posted;
  event.header = {sizeof event, format::RecordKind::kEvent, 0};
  event.operation = entry.operation;
  event.sequence = call.sequence;
  event.send.tag = entry.tag;
  event.receive.tag = entry.source_tag;
  event.call = call.id;
  event.begin = call.begin;
  return event;
}

format::EventRecord CompletedEvent(const PatternRecord& pattern, const EntryRecord& entry,
                                   const ExitRecord& exit, const format::Call& call) {
  format::EventRecord event{};
  event.header = {sizeof event, format::RecordKind::kEvent, 0};
  event.operation = entry.operation;
  event.site = call.site;
  event.kind = format::EventKind::kCompleted;
  event.send.count = pattern.send.size;
  event.receive = {exit.received_bytes, 0, pattern.posted.receive.peer, exit.received_tag, 0};
  event.call = call.id;
  event.begin = call.begin;
  event.end = call.end;
  return event;
}

// The bytes follow the record.
template <class Record>
void AddBuffer(Repeat& repeat, const Record& record, uint64_t position, format::Buffer buffer,
               uint64_t size) {
  if ((record.parts & format::kPartBuffer) == 0) return;
  if (size > record.header.size - sizeof record) Reject();
  buffer.size = buffer.captured = size;
  repeat.buffer = buffer;
  repeat.bytes_position = position + sizeof record;
}

}  // namespace

template <class Record>
bool Repeats::ReadEarlier(const Segment& segment, uint64_t position, const format::RecordHeader& header,
                          format::RecordKind kind, Record& record) {
  if (header.blocks < sizeof record || header.blocks > position - segment.start) Reject();
  Record read{};
  if (!history_.Read(segment, position - header.blocks, &read, sizeof read)) return false;
  if (read.header.kind != kind) Reject();
  record = read;
  return true;
}

const PatternRecord* Repeats::PatternOfEntry(const Segment& segment) {
  const uint64_t position = entry_position_ - entry_.header.blocks;
  if (const auto known = patterns_.find(position); known != patterns_.end()) return &known->second;
  PatternRecord pattern{};
  if (!ReadEarlier(segment, entry_position_, entry_.header, format::RecordKind::kPattern, pattern))
    return nullptr;
  if (pattern.posted.send.blocks != 0 || pattern.posted.receive.blocks != 0) Reject();
  pattern.send.direction = format::Direction::kSend;
  pattern.receive.direction = format::Direction::kReceive;
  if (patterns_.size() == kMaxPatterns) patterns_.clear();
  return &(patterns_[position] = pattern);
}

std::optional<Repeat> Repeats::Expand(const Segment& segment, uint64_t position, const void* record) {
  format::RecordHeader header{};
  memcpy(&header, record, sizeof header);
  const bool is_entry = header.kind == format::RecordKind::kEntry;
  if (is_entry) {
    entry_ = CopyOf<EntryRecord>(record, header);
    entry_position_ = position;
  } else if (entry_position_ != position - header.blocks) {
    if (!ReadEarlier(segment, position, header, format::RecordKind::kEntry, entry_)) return {};
    entry_position_ = position - header.blocks;
  }
  const PatternRecord* pattern = PatternOfEntry(segment);
  if (pattern == nullptr) return {};

  Repeat repeat{};
  repeat.captured_call = repeat.call = CallOf(*pattern, entry_);
  if (is_entry) {
    if ((entry_.parts & format::kPartCount) != 0) repeat.counted_function = pattern->function;
    if ((entry_.parts & format::kPartEvent) != 0) repeat.event = PostedEvent(*pattern, entry_, repeat.call);
    AddBuffer(repeat, entry_, position, pattern->send, pattern->send.size);
    return repeat;
  }
  const auto exit = CopyOf<ExitRecord>(record, header);
  repeat.captured_call.end = repeat.call.end = exit.end;
  repeat.captured_call.tag = exit.received_tag;
  repeat.ends_kept_call = (exit.parts & format::kPartKept) != 0;
  if ((exit.parts & format::kPartEvent) != 0)
    repeat.event = CompletedEvent(*pattern, entry_, exit, repeat.call);
  AddBuffer(repeat, exit, position, pattern->receive, exit.received_bytes);
  return repeat;
}

}  // namespace rankscope::reader
