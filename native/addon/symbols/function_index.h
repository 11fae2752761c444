#pragma once

#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "addon/symbols/location.h"
#include "addon/symbols/range_index.h"

namespace rankscope::symbols {

// Where in a stack frame the probe's routes to a buffer start.
struct Slots {
  // From the canonical frame address, like the values of `bases`.
  std::vector<int64_t> offsets;
  // The registers that point into the frame.
  std::map<int64_t, int64_t> bases;
};

// A variable as it lies at one call.
struct Local {
  Dwarf_Die die;
  std::vector<Piece> pieces;
  bool in_scope;
};

// The variables and calls of one function, read once. Macros and inlining give a function thousands of each.
class FunctionIndex {
 public:
  explicit FunctionIndex(Dwarf_Die function);

  size_t variable_count() const { return variables_.size(); }
  // Variables out of scope count too: one of them may share its stack slot with the buffer. With `slots`,
  // only those that a route may start in. `scopes` are those at `address`.
  std::vector<Local> LocalsAt(uint64_t address, const std::vector<Dwarf_Die>& scopes, const Slots* slots);
  // The function that optimised code says it calls here. It is not the observed one after a tail call.
  std::string CalleeAt(uint64_t return_address) const;

 private:
  // The entry of a block that has code, or of the function.
  using Scope = const void*;

  struct Variable {
    Dwarf_Die die;
    Scope scope;
  };

  void Collect(Dwarf_Die parent, Scope scope, int depth);
  void AddCall(Dwarf_Die call);
  void AddVariable(Dwarf_Die die, Scope scope);
  std::set<size_t> Candidates(uint64_t address, const std::vector<Dwarf_Die>& scopes, const Slots& slots,
                              const std::optional<Route>& frame_base);

  Dwarf_Die function_;
  std::vector<Variable> variables_;
  std::map<uint64_t, Dwarf_Die> callees_;
  // Variables that move, by the code during which they have a place.
  RangeIndex moving_;
  // The others by scope, then by where their route starts, then by offset. The null scope has one of each
  // name, type and place.
  std::map<Scope, std::map<int64_t, RangeIndex>> fixed_;
  std::set<std::tuple<std::string, const void*, int64_t, int64_t>> distinct_;
};

}  // namespace rankscope::symbols
