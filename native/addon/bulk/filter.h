#pragma once

#include <memory>
#include <string>
#include <vector>

#include "addon/bulk/field.h"

namespace rankscope::bulk {

// One step of a postfix program, as extension/features/buffers/filter.ts writes it.
struct Step {
  std::string operation;
  Field field;
  // A constant is the sum of two doubles, which holds any 64-bit integer.
  double high = 0;
  double low = 0;
};

class Filter {
 public:
  virtual ~Filter() = default;
  // For at most kBlockRows.
  virtual void Test(const Rows& rows, bool* passes) = 0;
};

// Throws std::invalid_argument unless the steps make one expression. With none, every row passes.
std::unique_ptr<Filter> NewFilter(const std::vector<Step>& steps);

}  // namespace rankscope::bulk
