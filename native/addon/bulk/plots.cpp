#include <algorithm>
#include <array>
#include <utility>

#include "addon/bulk/scan.h"

namespace rankscope::bulk {
namespace {

class Histogram : public Scan {
 public:
  // The bounds are halved, because the difference of two finite doubles can overflow.
  Histogram(const Field& field, double low, double high, size_t bins)
      : field_(field), half_low_(low / 2), half_span_(high / 2 - low / 2), counts_(bins) {}

  void Accept(const Rows& rows) override {
    Load(field_, rows, values_.data());
    const auto bins = static_cast<double>(counts_.size());
    for (size_t row = 0; row < rows.count; ++row) {
      if (!IsFinite(values_[row])) continue;
      const double place = (values_[row] / 2 - half_low_) / half_span_ * bins;
      ++counts_[place > 0 ? static_cast<size_t>(std::min(place, bins - 1)) : 0];
    }
  }

  std::vector<double> Finish(uint32_t* /*row_numbers*/, size_t /*capacity*/) override {
    return std::move(counts_);
  }

 private:
  Field field_;
  double half_low_;
  double half_span_;
  std::vector<double> counts_;
  std::array<double, kBlockRows> values_{};
};

class Grid : public Scan {
 public:
  Grid(const Field& field, const GridShape& shape)
      : field_(field), shape_(shape), cells_(shape.cells_down * shape.cells_across) {}

  void Accept(const Rows& rows) override {
    Load(field_, rows, values_.data());
    const size_t height = shape_.height - 2 * shape_.margin;
    const size_t width = shape_.width - 2 * shape_.margin;
    for (size_t row = 0; row < rows.count; ++row) {
      // In the top and left margins these wrap around, so one test excludes all four margins.
      const uint64_t down = (rows.first + row) / shape_.width - shape_.margin;
      const uint64_t across = (rows.first + row) % shape_.width - shape_.margin;
      if (down >= height || across >= width) continue;
      Cell& cell = cells_[down * shape_.cells_down / height * shape_.cells_across +
                          across * shape_.cells_across / width];
      cell.sum += values_[row];
      ++cell.count;
    }
  }

  std::vector<double> Finish(uint32_t* /*row_numbers*/, size_t /*capacity*/) override {
    std::vector<double> result;
    result.reserve(2 * cells_.size());
    for (const Cell& cell : cells_) {
      const auto count = static_cast<double>(cell.count);
      result.insert(result.end(), {static_cast<double>(cell.sum / count), count});
    }
    return result;
  }

 private:
  struct Cell {
    long double sum = 0;
    uint64_t count = 0;
  };

  Field field_;
  GridShape shape_;
  std::vector<Cell> cells_;
  std::array<double, kBlockRows> values_{};
};

}  // namespace

std::unique_ptr<Scan> NewHistogram(const Field& field, double low, double high, size_t bins) {
  return std::make_unique<Histogram>(field, low, high, bins);
}

std::unique_ptr<Scan> NewGrid(const Field& field, const GridShape& shape) {
  return std::make_unique<Grid>(field, shape);
}

}  // namespace rankscope::bulk
