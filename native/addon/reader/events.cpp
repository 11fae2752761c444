#include "addon/reader/events.h"

#include <algorithm>
#include <cstring>

#include "addon/reader/history_walk.h"
#include "addon/reader/repeats.h"

namespace rankscope::reader {
namespace {

constexpr uint64_t kWindowBytes = uint64_t{64} << 10;
constexpr uint32_t kMaxBlocks = 1 << 22;

bool IsValid(const format::RecordHeader& header, uint64_t room) {
  if (header.size < sizeof header || header.size % 8 != 0 || header.size > room) return false;
  if (header.kind == format::RecordKind::kCall) return header.size >= sizeof(format::CallRecord);
  return header.kind != format::RecordKind::kEvent ||
         (header.blocks <= kMaxBlocks &&
          header.size == sizeof(format::EventRecord) + header.blocks * sizeof(format::Block));
}

template <class Record>
void Add(EventPage& page, const Record& record) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(&record);
  page.records.insert(page.records.end(), bytes, bytes + sizeof record);
}

void AddRepeat(EventPage& page, const Repeat& repeat, const EventRequest& request) {
  if (repeat.ends_kept_call && request.also == format::RecordKind::kCall)
    Add(page, format::CallRecord{{sizeof(format::CallRecord), format::RecordKind::kCall, 0}, repeat.call});
  if (repeat.event) Add(page, *repeat.event);
}

// Returns false where the segment cannot be read on. Indexing the captures has already reported any damage.
bool ReadWindow(Journal& history, Repeats& repeats, const Segment& segment, const EventRequest& request,
                std::vector<uint8_t>& window, EventPage& page) {
  const uint64_t start = page.next;
  format::RecordHeader header{};
  if (window.size() < sizeof header || !history.Read(segment, start, window.data(), window.size()))
    return false;
  // A record may go on beyond the window.
  const auto read_next = [&](void* destination, uint64_t size) {
    if (page.next + size > start + window.size()) return history.Read(segment, page.next, destination, size);
    memcpy(destination, &window[page.next - start], size);
    return true;
  };
  for (; page.next + sizeof header <= start + window.size(); page.next += header.size) {
    memcpy(&header, &window[page.next - start], sizeof header);
    if (!IsValid(header, segment.end - page.next)) return false;
    if (IsRepeat(header)) {
      format::EntryRecord record{};
      if (!read_next(&record, std::min<uint64_t>(header.size, sizeof record))) return false;
      const std::optional<Repeat> repeat = repeats.Expand(segment, page.next, &record);
      if (!repeat) return false;
      AddRepeat(page, *repeat, request);
    }
    if (header.kind != format::RecordKind::kEvent && header.kind != request.also) continue;
    const size_t before = page.records.size();
    page.records.resize(before + header.size);
    if (!read_next(&page.records[before], header.size)) {
      page.records.resize(before);
      return false;
    }
  }
  return true;
}

}  // namespace

EventPage ReadEvents(Journal& history, const std::vector<Segment>& segments, const EventRequest& request) {
  const uint64_t position = request.position;
  const auto segment = std::find_if(segments.begin(), segments.end(), [position](const Segment& candidate) {
    return candidate.end > position;
  });
  if (segment == segments.end()) return {{}, position, false, false};
  EventPage page{{}, std::max(position, segment->start), true, segment->start > position};
  try {
    Repeats repeats(history);
    std::vector<uint8_t> window;
    uint64_t wanted = kWindowBytes;
    while (page.next < segment->end && page.records.size() < request.page_bytes) {
      window.resize(std::min({wanted, kWindowBytes, request.page_bytes, segment->end - page.next}));
      const uint64_t window_end = page.next + window.size();
      if (!ReadWindow(history, repeats, *segment, request, window, page))
        return {{}, segment->end, true, true};
      wanted = NextWindowBytes(window.size(), page.next - std::min(page.next, window_end));
    }
  } catch (const Damage&) {
    return {{}, segment->end, true, true};
  }
  page.more = page.next < segments.back().end;
  return page;
}

}  // namespace rankscope::reader
