#pragma once

#include <string>

#include "format/budget.h"

namespace rankscope::nodes {

// Charges what a relay's round writes to the recording's disk budget. A recording without one takes anything.
class RoundBudget {
 public:
  // Throws if the budget is overdrawn. Nodes hear of each other's use a moment late, so this is the last
  // stop.
  explicit RoundBudget(const std::string& recording);
  RoundBudget(const RoundBudget&) = delete;
  RoundBudget& operator=(const RoundBudget&) = delete;
  ~RoundBudget();

  // False, from then on, for a new process's folder if there is no room for it.
  bool Admits(const std::string& folder);
  void Charge(const std::string& file, int64_t bytes);

 private:
  format::Ledger* ledger_ = nullptr;
};

}  // namespace rankscope::nodes
