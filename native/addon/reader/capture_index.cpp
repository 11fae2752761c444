#include "addon/reader/capture_index.h"

#include <algorithm>

namespace rankscope::reader {
namespace {

template <class Entries>
auto FirstAtOrAfter(Entries& entries, uint64_t begin) {
  return std::partition_point(entries.begin(), entries.end(),
                              [begin](const IndexEntry& entry) { return entry.begin < begin; });
}

}  // namespace

void CaptureIndex::Add(uint64_t id, const format::Call& call, format::Direction direction, uint32_t arrival) {
  List& list = lists_[{call.site, direction, call.communicator}];
  std::vector<IndexEntry>& entries = list.entries;
  // Requests complete out of order, but most captures come in order.
  const bool newest = entries.empty() || entries.back().begin <= call.begin;
  const auto added = entries.insert(newest ? entries.end() : FirstAtOrAfter(entries, call.begin),
                                    {id, call.begin, call.sequence, arrival, arrival});
  for (auto later = added; later != entries.end(); ++later) later->latest_arrival = arrival;
  if ((added != entries.begin() && added[-1].sequence > call.sequence) ||
      (added + 1 != entries.end() && added[1].sequence < call.sequence)) {
    list.sequences_ascend = false;
  }
}

bool CaptureIndex::Has(const format::Call& call, format::Direction direction) const {
  const auto list = lists_.find({call.site, direction, call.communicator});
  if (list == lists_.end()) return false;
  const auto entry = FirstAtOrAfter(list->second.entries, call.begin);
  return entry != list->second.entries.end() && entry->begin == call.begin;
}

void CaptureIndex::Remove(const format::Call& call, format::Direction direction, uint64_t id) {
  std::vector<IndexEntry>& entries = lists_[{call.site, direction, call.communicator}].entries;
  const auto entry = std::find_if(FirstAtOrAfter(entries, call.begin), entries.end(),
                                  [id](const IndexEntry& candidate) { return candidate.id == id; });
  if (entry != entries.end()) entries.erase(entry);
}

void CaptureIndex::RemoveIf(const std::function<bool(uint64_t)>& gone) {
  for (auto list = lists_.begin(); list != lists_.end();) {
    std::vector<IndexEntry>& entries = list->second.entries;
    entries.erase(
        std::remove_if(entries.begin(), entries.end(), [&](const auto& entry) { return gone(entry.id); }),
        entries.end());
    list = entries.empty() ? lists_.erase(list) : std::next(list);
  }
}

std::vector<IndexRange> CaptureIndex::Find(const IndexFilter& filter) const {
  const auto before = [&](const IndexEntry& entry) { return entry.sequence < filter.first_sequence; };
  const auto not_after = [&](const IndexEntry& entry) { return entry.sequence <= filter.last_sequence; };
  const auto matches = [&](const IndexEntry& entry) {
    return !before(entry) && not_after(entry) && filter.id.value_or(entry.id) == entry.id &&
           entry.arrival >= filter.first_arrival && entry.arrival <= filter.last_arrival;
  };
  const auto known = [&](const IndexEntry& entry) { return entry.latest_arrival < filter.first_arrival; };
  const bool any_sequence = filter.first_sequence == 0 && filter.last_sequence == IndexFilter().last_sequence;

  std::vector<IndexRange> ranges;
  for (const auto& [key, list] : lists_) {
    const auto [site, direction, communicator] = key;
    if (filter.direction.value_or(direction) != direction ||
        filter.communicator.value_or(communicator) != communicator ||
        (filter.sites && !std::binary_search(filter.sites->begin(), filter.sites->end(), site))) {
      continue;
    }
    const IndexEntry* end = list.entries.data() + list.entries.size();
    const IndexEntry* next = std::partition_point(list.entries.data(), end, filter.too_early);
    next = std::partition_point(next, end, known);
    if (next == end) continue;
    const bool any_arrival = filter.first_arrival <= 1 && end[-1].latest_arrival <= filter.last_arrival;
    if (!filter.id && any_arrival && (any_sequence || list.sequences_ascend)) {
      next = std::partition_point(next, end, before);
      end = std::partition_point(next, end, not_after);
      if (next != end) ranges.push_back({next, end, direction, site, communicator});
      continue;
    }
    while ((next = std::find_if(next, end, matches)) != end) {
      ranges.push_back({next, std::find_if_not(next, end, matches), direction, site, communicator});
      next = ranges.back().end;
    }
  }
  return ranges;
}

}  // namespace rankscope::reader
