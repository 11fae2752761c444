#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace rankscope::symbols {

// An interval tree: finds the ranges that overlap a given one. Each range has an item, which is an index into
// a list of the caller's.
class RangeIndex {
 public:
  void Add(int64_t start, int64_t end, size_t item) {
    ranges_.push_back({start, end, end, item});
    sorted_ = false;
  }

  // At most `limit` items, ascending.
  std::vector<size_t> Overlapping(int64_t start, int64_t end, size_t limit = SIZE_MAX) {
    if (!sorted_) {
      std::stable_sort(ranges_.begin(), ranges_.end(),
                       [](const Range& a, const Range& b) { return a.start < b.start; });
      NoteReach(0, ranges_.size());
      sorted_ = true;
    }
    Search search{start, end, limit, {}};
    Collect(0, ranges_.size(), search);
    std::sort(search.items.begin(), search.items.end());
    return search.items;
  }

  std::vector<size_t> At(uint64_t address) {
    return Overlapping(static_cast<int64_t>(address), static_cast<int64_t>(address + 1));
  }

 private:
  // The sorted ranges form an implicit search tree: the middle of each part is the root of that subtree.
  struct Range {
    int64_t start;
    int64_t end;
    int64_t reach;  // The largest end in its subtree.
    size_t item;
  };

  struct Search {
    int64_t start;
    int64_t end;
    size_t limit;
    std::vector<size_t> items;
  };

  int64_t NoteReach(size_t first, size_t last) {
    if (first == last) return INT64_MIN;
    const size_t middle = (first + last) / 2;
    return ranges_[middle].reach =
               std::max({ranges_[middle].end, NoteReach(first, middle), NoteReach(middle + 1, last)});
  }

  void Collect(size_t first, size_t last, Search& search) const {
    const size_t middle = (first + last) / 2;
    if (first == last || ranges_[middle].reach <= search.start || search.items.size() == search.limit) return;
    Collect(first, middle, search);
    const Range& range = ranges_[middle];
    if (range.start >= search.end || search.items.size() == search.limit) return;
    if (range.end > search.start) search.items.push_back(range.item);
    Collect(middle + 1, last, search);
  }

  std::vector<Range> ranges_;
  bool sorted_ = true;
};

}  // namespace rankscope::symbols
