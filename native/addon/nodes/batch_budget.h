#pragma once

#include <string>

#include "format/budget.h"

namespace rankscope::nodes {

// Charges what a sync batch writes to the recording's disk budget. Without a budget, everything is accepted.
class BatchBudget {
 public:
  // Throws if the budget is exceeded. Nodes learn of each other's use a moment late, so this is the final
  // check.
  explicit BatchBudget(const std::string& recording);
  BatchBudget(const BatchBudget&) = delete;
  BatchBudget& operator=(const BatchBudget&) = delete;
  ~BatchBudget();

  // Returns false for a new process's folder if there is no room for it, and for that folder ever after.
  bool Admits(const std::string& folder);
  void Charge(const std::string& file, int64_t bytes);

 private:
  format::Ledger* ledger_ = nullptr;
};

}  // namespace rankscope::nodes
