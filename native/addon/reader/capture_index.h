#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "format/recording.h"

namespace rankscope::reader {

struct IndexEntry {
  uint64_t id;
  uint64_t begin;
  uint64_t sequence;
  uint32_t arrival;         // The refresh that indexed it, from 1.
  uint32_t latest_arrival;  // The maximum `arrival` up to this entry, for binary search.
};

// The conditions of a query that one process's index can answer.
struct IndexFilter {
  std::optional<std::vector<uint32_t>> sites;  // Sorted.
  std::optional<uint32_t> communicator;
  std::optional<format::Direction> direction;
  std::optional<uint64_t> id;
  uint64_t first_sequence = 0;
  uint64_t last_sequence = std::numeric_limits<uint64_t>::max();
  uint32_t first_arrival = 0;
  uint32_t last_arrival = std::numeric_limits<uint32_t>::max();
  std::function<bool(const IndexEntry&)> too_early;  // True for a leading stretch of time.
};

// Adjacent matches, oldest first.
struct IndexRange {
  const IndexEntry* begin;
  const IndexEntry* end;
  format::Direction direction;
  uint32_t site;
  uint32_t communicator;
};

// The captures of one process, in time order for each site, direction and communicator, so that a page of a
// query costs about its own length however long the recording is.
class CaptureIndex {
 public:
  void Add(uint64_t id, const format::Call& call, format::Direction direction, uint32_t arrival);
  bool Has(const format::Call& call, format::Direction direction) const;
  void Remove(const format::Call& call, format::Direction direction, uint64_t id);
  void RemoveIf(const std::function<bool(uint64_t id)>& gone);
  std::vector<IndexRange> Find(const IndexFilter& filter) const;
  bool empty() const { return lists_.empty(); }

 private:
  using Key = std::tuple<uint32_t, format::Direction, uint32_t>;

  struct List {
    std::vector<IndexEntry> entries;
    bool sequences_ascend = true;
  };

  std::map<Key, List> lists_;
};

}  // namespace rankscope::reader
