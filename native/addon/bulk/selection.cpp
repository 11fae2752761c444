#include <algorithm>
#include <array>
#include <utility>

#include "addon/bulk/scan.h"
#include "addon/bulk/sorting.h"

namespace rankscope::bulk {
namespace {

class UnsortedSelection : public Scan {
 public:
  UnsortedSelection(std::unique_ptr<Filter> filter, size_t limit)
      : filter_(std::move(filter)), limit_(limit) {
    kept_.reserve(limit);
  }

  void Accept(const Rows& rows) override {
    filter_->Test(rows, passes_.data());
    for (size_t row = 0; row < rows.count; ++row) {
      if (passes_[row] && matches_++ < limit_) kept_.push_back(static_cast<uint32_t>(rows.first + row));
    }
  }

  std::vector<double> Finish(uint32_t* row_numbers, size_t capacity) override {
    const size_t count = std::min(kept_.size(), capacity);
    std::copy_n(kept_.begin(), count, row_numbers);
    return {static_cast<double>(matches_), static_cast<double>(count)};
  }

 private:
  std::unique_ptr<Filter> filter_;
  size_t limit_;
  uint64_t matches_ = 0;
  std::vector<uint32_t> kept_;
  std::array<bool, kBlockRows> passes_{};
};

// Collects rows until it has an eighth more than the limit, then drops those that sort last.
template <class T>
class SortedSelection : public Scan {
 public:
  SortedSelection(std::unique_ptr<Filter> filter, const Order& order, size_t limit)
      : filter_(std::move(filter)), field_(order.field), descending_(order.descending), limit_(limit) {
    entries_.reserve(limit + limit / 8 + 1);
  }

  void Accept(const Rows& rows) override {
    filter_->Test(rows, passes_.data());
    Load(field_, rows, keys_.data());
    for (size_t row = 0; row < rows.count; ++row) {
      if (!passes_[row]) continue;
      ++matches_;
      const Entry entry = {SortKeyOf(keys_[row], descending_), static_cast<uint32_t>(rows.first + row)};
      if (first_dropped_ && *first_dropped_ < entry) continue;
      entries_.push_back(entry);
      if (entries_.size() == entries_.capacity()) Trim();
    }
  }

  std::vector<double> Finish(uint32_t* row_numbers, size_t capacity) override {
    Trim();
    RadixSort(entries_.data(), entries_.size());
    const size_t count = std::min(entries_.size(), capacity);
    for (size_t index = 0; index < count; ++index) row_numbers[index] = entries_[index].row;
    return {static_cast<double>(matches_), static_cast<double>(count)};
  }

 private:
  using Entry = SortEntry<SortKey<T>>;

  void Trim() {
    if (entries_.size() <= limit_) return;
    std::nth_element(entries_.begin(), entries_.begin() + static_cast<ptrdiff_t>(limit_), entries_.end());
    first_dropped_ = entries_[limit_];
    entries_.resize(limit_);
  }

  std::unique_ptr<Filter> filter_;
  Field field_;
  bool descending_;
  size_t limit_;
  uint64_t matches_ = 0;
  std::vector<Entry> entries_;
  std::optional<Entry> first_dropped_;
  std::array<T, kBlockRows> keys_{};
  std::array<bool, kBlockRows> passes_{};
};

}  // namespace

std::unique_ptr<Scan> NewSelection(std::unique_ptr<Filter> filter, const std::optional<Order>& order,
                                   size_t limit) {
  if (!order) return std::make_unique<UnsortedSelection>(std::move(filter), limit);
  return WithValueType(order->field, [&](auto zero) -> std::unique_ptr<Scan> {
    return std::make_unique<SortedSelection<decltype(zero)>>(std::move(filter), *order, limit);
  });
}

}  // namespace rankscope::bulk
