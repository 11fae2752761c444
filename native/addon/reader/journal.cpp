#include "addon/reader/journal.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <set>
#include <utility>

namespace rankscope::reader {

using format::JournalState;
using format::ProcessHeader;
using format::StateFile;

const JournalKind kMetadata{format::kMetadataPrefix, offsetof(ProcessHeader, metadata),
                            offsetof(StateFile, metadata_stage)};
const JournalKind kHistory{format::kHistoryPrefix, offsetof(ProcessHeader, history),
                           offsetof(StateFile, history_stage)};

Journal::Journal(const std::string& folder, const JournalKind& kind)
    : folder_(folder + "/"), kind_(kind), state_(folder_ + format::kStateFile) {}

uint64_t Journal::Flushed() const {
  return state_.Read<uint64_t>(kind_.state_offset + offsetof(JournalState, flushed));
}

uint64_t Journal::Written() const {
  constexpr uint64_t kMaxJournalBytes = uint64_t{1} << 51;
  const auto written = state_.Read<uint64_t>(kind_.state_offset + offsetof(JournalState, written));
  const uint64_t flushed = Flushed();
  if (std::max(written, flushed) > kMaxJournalBytes || written > flushed + format::kStageBytes) {
    state_.Reject("has impossible positions");
  }
  return written;
}

std::vector<Segment> Journal::ListSegments(uint64_t written) const {
  std::set<uint64_t> starts{0};  // The first file exists only once the stage has filled.
  bool has_later = false;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, ignored)) {
    const std::string name = entry.path().filename();
    if (name.rfind(kind_.prefix, 0) != 0) continue;
    uint64_t start = 0;
    const char* end = name.data() + name.size();
    if (std::from_chars(name.data() + strlen(kind_.prefix), end, start).ptr != end) continue;
    if (start <= written) starts.insert(start);
    has_later = has_later || start > written;
  }
  std::vector<Segment> segments;
  const auto finish = [this](Segment& segment, uint64_t end) {
    const uint64_t size = File(folder_ + kind_.prefix + std::to_string(segment.start)).Size();
    segment.end = std::min(end, segment.start + size);
  };
  for (const uint64_t start : starts) {
    if (!segments.empty()) finish(segments.back(), start);
    segments.push_back({start, written});
  }
  // The process has gone on meanwhile, and may have evicted the segment that held `written`.
  if (has_later) finish(segments.back(), written);
  return segments;
}

bool Journal::Read(const Segment& segment, uint64_t position, void* destination, size_t size) {
  if (position < segment.start || position > segment.end || size > segment.end - position) {
    throw Damage("a record runs past the end of its file");
  }
  auto* bytes = static_cast<uint8_t*>(destination);
  if (position >= preloaded_start_ && position + size <= preloaded_start_ + preloaded_.size()) {
    std::copy_n(preloaded_.data() + (position - preloaded_start_), size, bytes);
    return true;
  }
  if (position + size > known_flushed_) known_flushed_ = Flushed();
  size_t in_file = 0;
  // The stage is good only if it was not flushed during the read; if it was, the file now has those bytes.
  for (uint64_t flushed = known_flushed_;;) {
    in_file = std::min<uint64_t>(size, flushed - std::min(flushed, position));
    if (in_file == size) break;
    if (position + size - flushed > format::kStageBytes) state_.Reject("has impossible positions");
    state_.Read(kind_.stage_offset + position + in_file - flushed, bytes + in_file, size - in_file);
    const uint64_t before = std::exchange(flushed, Flushed());
    if (before == flushed) break;
  }
  if (in_file == 0) return true;

  if (segment_file_ == nullptr || segment_start_ != segment.start || !segment_file_->exists()) {
    segment_file_ = std::make_unique<File>(folder_ + kind_.prefix + std::to_string(segment.start));
    segment_start_ = segment.start;
  }
  if (!segment_file_->exists() && segment.start != 0) return false;
  segment_file_->Read(position - segment.start, bytes, in_file);
  return true;
}

void Journal::Preload(const Segment& segment, uint64_t position, size_t size) {
  std::vector<uint8_t> bytes(size);
  if (!Read(segment, position, bytes.data(), size)) return;
  preloaded_start_ = position;
  preloaded_ = std::move(bytes);
}

}  // namespace rankscope::reader
