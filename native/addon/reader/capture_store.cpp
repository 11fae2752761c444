#include "addon/reader/capture_store.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "addon/reader/history_walk.h"

namespace rankscope::reader {
namespace {

using format::CaptureRecord;

// The first id of a recent capture: above every history position, and still exact as a double.
constexpr uint64_t kRecentId = uint64_t{1} << 52;
// Copying this much costs about one system call.
constexpr uint64_t kNearBytes = uint64_t{4} << 10;
constexpr uint32_t kMaxBlocks = 1 << 22;

bool IsValid(const format::Buffer& buffer) {
  return buffer.captured <= buffer.size && buffer.size < kRecentId &&
         (buffer.direction == format::Direction::kSend || buffer.direction == format::Direction::kReceive);
}

bool IsUnchanged(const CaptureRecord& record) {
  return record.header.kind == format::RecordKind::kUnchangedCapture;
}

void Check(const CaptureRecord& record) {
  const uint64_t needed = sizeof record + record.header.blocks * sizeof(format::Block) +
                          (IsUnchanged(record) ? sizeof(uint64_t) : record.buffer.captured);
  if (!IsCapture(record.header) || record.header.blocks > kMaxBlocks || !IsValid(record.buffer) ||
      needed > record.header.size) {
    throw Damage("a buffer in the history has impossible sizes");
  }
}

uint64_t Clip(const format::Buffer& buffer, uint64_t offset, uint64_t length) {
  return std::min(length, buffer.captured - std::min(offset, buffer.captured));
}

}  // namespace

void CaptureStore::Update(Journal& history, uint32_t refresh) {
  refresh_ = refresh;
  const std::vector<Segment> before = std::exchange(segments_, history.ListSegments(history.Written()));
  const auto was_evicted = [this](const Segment& old) {
    return old.start < old.end && !SegmentAt(old.start);
  };
  if (std::any_of(before.begin(), before.end(), was_evicted)) {
    index_.RemoveIf([this](uint64_t id) { return id < kRecentId && SegmentAt(id) == nullptr; });
  }
  if (segments_.back().end > scanned_) unindexed_.try_emplace(segments_.back().end, refresh);
}

void CaptureStore::Index(Journal& history, std::vector<std::string>& damage) {
  for (const Segment& segment : segments_) {
    try {
      Scan(history, segment);
    } catch (const Damage& fault) {
      damage.emplace_back(fault.what());
    }
    scanned_ = std::max(scanned_, segment.end);
  }
  unindexed_.clear();
}

uint32_t CaptureStore::ArrivalAt(uint64_t position) const {
  const auto first = unindexed_.upper_bound(position);
  return first == unindexed_.end() ? refresh_ : first->second;
}

void CaptureStore::Scan(Journal& history, const Segment& segment) {
  Repeats repeats(history);
  const auto visit = [&](uint64_t position, const CaptureRecord& record) {
    if (IsRepeat(record.header)) {
      const std::optional<Repeat> repeat = repeats.Expand(segment, position, &record);
      if (repeat && repeat->buffer)
        index_.Add(position, repeat->captured_call, repeat->buffer->direction, ArrivalAt(position));
    }
    if (record.header.kind == format::RecordKind::kSiteCounts) CheckCounts(record.header);
    if (!IsCapture(record.header)) return;
    Check(record);
    index_.Add(position, record.call, record.buffer.direction, ArrivalAt(position));
  };
  ForEachRecord(history, segment, std::max(scanned_, segment.start), visit);
}

void CaptureStore::SetRecent(uint32_t thread, uint64_t first_serial,
                             const std::vector<format::RecentCapture>& captures) {
  constexpr uint64_t kSerials = uint64_t{1} << format::kOrdinalBits;
  const uint64_t base = kRecentId + thread * kSerials;
  for (auto old = recent_.lower_bound(base); old != recent_.end() && old->first < base + kSerials;) {
    if ((old->first - base - first_serial) % kSerials < captures.size()) {
      ++old;
      continue;
    }
    index_.Remove(old->second.call, old->second.buffer.direction, old->first);
    old = recent_.erase(old);
  }
  for (const format::RecentCapture& capture : captures) {
    const uint64_t id = base + first_serial++ % kSerials;
    if (!IsValid(capture.buffer) || capture.buffer.captured > sizeof capture.bytes) {
      throw Damage("a recent buffer has impossible sizes");
    }
    // It may be known already, or a check may have moved it into the history after all.
    if (index_.Has(capture.call, capture.buffer.direction)) continue;
    recent_[id] = capture;
    index_.Add(id, capture.call, capture.buffer.direction, refresh_);
  }
}

std::optional<Capture> CaptureStore::Load(Journal& history, uint64_t id, uint64_t length) const {
  Repeats repeats(history);
  return Load(history, repeats, id, length);
}

std::optional<Capture> CaptureStore::Load(Journal& history, Repeats& repeats, uint64_t id,
                                          uint64_t length) const {
  if (const auto found = recent_.find(id); found != recent_.end()) {
    const auto& [call, buffer, bytes] = found->second;
    return Capture{id, call, buffer, {}, {bytes, bytes + Clip(buffer, 0, length)}};
  }

  const Segment* segment = SegmentAt(id);
  CaptureRecord record{};
  if (segment == nullptr ||
      !history.Read(*segment, id, &record, std::min<uint64_t>(sizeof record, segment->end - id)))
    return std::nullopt;
  if (record.header.size > segment->end - id) throw Damage("a record runs past the end of its file");
  uint64_t position = id + sizeof record + record.header.blocks * sizeof(format::Block);
  if (IsRepeat(record.header)) {
    const std::optional<Repeat> repeat = repeats.Expand(*segment, id, &record);
    if (!repeat || !repeat->buffer) return std::nullopt;
    record = {{}, repeat->captured_call, *repeat->buffer};
    position = repeat->bytes_position;
  } else {
    Check(record);
  }
  const uint64_t blocks_size = record.header.blocks * sizeof(format::Block);
  if (IsUnchanged(record)) {
    if (!history.Read(*segment, position, &position, sizeof position)) return std::nullopt;
    if (position < segment->start || position > id || record.buffer.captured > id - position)
      throw Damage("a buffer in the history refers to impossible bytes");
  }
  Capture capture{id,
                  record.call,
                  record.buffer,
                  std::vector<format::Block>(record.header.blocks),
                  std::vector<uint8_t>(Clip(record.buffer, 0, length)),
                  position};
  const auto read = [&](uint64_t at, void* destination, size_t size) {
    return size == 0 || history.Read(*segment, at, destination, size);
  };
  const bool whole = read(id + sizeof record, capture.blocks.data(), blocks_size) &&
                     read(position, capture.bytes.data(), capture.bytes.size());
  return whole ? std::optional(std::move(capture)) : std::nullopt;
}

std::optional<uint64_t> CaptureStore::Copy(Journal& history, uint64_t id, uint64_t offset, uint8_t* into,
                                           uint64_t length) const {
  const std::optional<Capture> capture = Load(history, id, 0);
  if (!capture) return std::nullopt;
  const uint64_t size = Clip(capture->buffer, offset, length);
  if (size == 0) return 0;
  if (const auto found = recent_.find(id); found != recent_.end()) {
    memcpy(into, found->second.bytes + offset, size);
    return size;
  }
  return history.Read(*SegmentAt(id), capture->bytes_position + offset, into, size) ? std::optional(size)
                                                                                    : std::nullopt;
}

void CaptureStore::LoadEach(Journal& history, std::vector<Capture*> captures, uint64_t length) const {
  std::sort(captures.begin(), captures.end(), [](Capture* a, Capture* b) { return a->id < b->id; });
  std::vector<uint64_t> ids(captures.size());
  std::transform(captures.begin(), captures.end(), ids.begin(), [](Capture* capture) { return capture->id; });
  Repeats repeats(history);
  for (size_t index = 0, preloaded = 0; index < ids.size(); ++index) {
    if (index == preloaded) preloaded += Preload(history, &ids[index], ids.size() - index, length);
    if (auto capture = Load(history, repeats, ids[index], length)) *captures[index] = std::move(*capture);
  }
}

size_t CaptureStore::Preload(Journal& history, const uint64_t* ids, size_t count, uint64_t length) const {
  const Segment* segment = SegmentAt(ids[0]);
  if (segment == nullptr) return 1;
  const uint64_t limit = std::min(segment->end, ids[0] + kScanBytes);
  size_t near = 1;
  while (near < count && ids[near] < limit && ids[near] - ids[near - 1] <= kNearBytes) ++near;
  const uint64_t end = std::min(segment->end, ids[near - 1] + sizeof(CaptureRecord) + length);
  history.Preload(*segment, ids[0], end - ids[0]);
  return near;
}

uint64_t CaptureStore::missing_bytes() const {
  uint64_t present = 0;
  for (const Segment& segment : segments_) present += segment.end - segment.start;
  return segments_.empty() ? 0 : segments_.back().end - present;
}

const Segment* CaptureStore::SegmentAt(uint64_t position) const {
  const auto found =
      std::partition_point(segments_.begin(), segments_.end(),
                           [position](const Segment& segment) { return segment.end <= position; });
  return found != segments_.end() && found->start <= position ? &*found : nullptr;
}

}  // namespace rankscope::reader
