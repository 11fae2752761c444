#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "addon/bulk/field.h"
#include "addon/bulk/filter.h"

namespace rankscope::bulk {

// One pass over a table's rows, in bounded memory. The result of each kind of scan is described in
// extension/features/buffers/io/bulk.ts.
class Scan {
 public:
  virtual ~Scan() = default;
  // At most kBlockRows at a time, in order.
  virtual void Accept(const Rows& rows) = 0;
  // `row_numbers` has room for `capacity`; only a selection fills it.
  virtual std::vector<double> Finish(uint32_t* row_numbers, size_t capacity) = 0;
};

// Statistics of the whole field, and the range of each run of `bucket_rows` rows.
std::unique_ptr<Scan> NewSummary(const Field& field, size_t bucket_rows, size_t buckets);

// Counts the finite values in `bins` equal steps from `low` to `high`.
std::unique_ptr<Scan> NewHistogram(const Field& field, double low, double high, size_t bins);

// The rows as a row-major matrix, less `margin` on every side, averaged down to a grid of cells.
struct GridShape {
  size_t height;
  size_t width;
  size_t margin;
  size_t cells_down;
  size_t cells_across;
};
std::unique_ptr<Scan> NewGrid(const Field& field, const GridShape& shape);

struct Order {
  Field field;
  bool descending;
};
// The first `limit` rows that pass the filter, in the given order or else in their own.
std::unique_ptr<Scan> NewSelection(std::unique_ptr<Filter> filter, const std::optional<Order>& order,
                                   size_t limit);

}  // namespace rankscope::bulk
