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

// A variable and its location at one call.
struct Local {
  Dwarf_Die die;
  std::vector<Piece> pieces;
  bool in_scope;
};

// A call that optimised code describes.
struct CallEntry {
  Dwarf_Die die;
  // Of the next instruction, or if `is_start`, of the call itself: Clang gives that for a tail call.
  uint64_t address;
  bool is_start;
  bool is_tail_call;
};

// The variables and calls of one function, indexed once. Macros and inlining can produce thousands of each.
class FunctionIndex {
 public:
  explicit FunctionIndex(Dwarf_Die function);

  size_t variable_count() const { return variables_.size(); }
  // Includes variables that are out of scope, since one may share its stack slot with the buffer. With
  // `slots`, returns only those that a route may start in. `scopes` are those at `address`.
  std::vector<Local> LocalsAt(uint64_t address, const std::vector<Dwarf_Die>& scopes, const Slots* slots);
  // The callee that the debug information records for a call. After a tail call it is not the observed
  // function.
  std::string CalleeAt(uint64_t return_address) const;
  const std::vector<CallEntry>& calls() const { return calls_; }
  // The variables whose addresses a call is known to pass.
  std::vector<std::string> ArgumentsOf(const CallEntry& call) const;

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
  std::vector<CallEntry> calls_;
  std::map<uint64_t, Dwarf_Die> callees_;
  // Variables with a location list, by the code ranges in which they have a location.
  RangeIndex moving_;
  // The other variables by scope, then by base register, then by offset. The null scope has one variable for
  // each distinct name, type and location.
  std::map<Scope, std::map<int64_t, RangeIndex>> fixed_;
  std::set<std::tuple<std::string, const void*, int64_t, int64_t>> distinct_;
};

}  // namespace rankscope::symbols
