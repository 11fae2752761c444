#include "addon/symbols/scopes.h"

#include <algorithm>

namespace rankscope::symbols {
namespace {

// The linker leaves the ranges of code that it discarded starting at 0 or 1, where they overlap real code.
template <class Visit>
void ForEachRange(Dwarf_Die die, Visit visit) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
    if (start > 1 && start < end) visit(start, end);
  }
}

bool Covers(Dwarf_Die die, uint64_t address) {
  bool covers = false;
  ForEachRange(die,
               [&](uint64_t start, uint64_t end) { covers = covers || (start <= address && address < end); });
  return covers;
}

void CollectFunctions(Dwarf_Die parent, int depth, std::vector<Dwarf_Die>& functions) {
  if (depth > kMaxNesting) return;
  for (const Dwarf_Die& child : ChildrenOf(parent)) {
    if (TagOf(child) == DW_TAG_subprogram && HasCode(child)) functions.push_back(child);
    CollectFunctions(child, depth + 1, functions);
  }
}

bool AddInnerScopes(Dwarf_Die parent, uint64_t address, int depth, std::vector<Dwarf_Die>& scopes) {
  if (depth > kMaxNesting) return false;
  for (const Dwarf_Die& child : ChildrenOf(parent)) {
    if (TagOf(child) != DW_TAG_lexical_block && TagOf(child) != DW_TAG_inlined_subroutine) continue;
    if (Covers(child, address)) {
      scopes.push_back(child);
      AddInnerScopes(child, address, depth + 1, scopes);
      return true;
    }
    if (!HasCode(child) && AddInnerScopes(child, address, depth + 1, scopes)) return true;
  }
  return false;
}

}  // namespace

ScopeIndex::ScopeIndex(Dwarf* dwarf) {
  Dwarf_CU* next = nullptr;
  uint8_t kind = 0;
  Unit unit{};
  while (dwarf_get_units(dwarf, next, &next, nullptr, &kind, &unit.skeleton, &unit.content) == 0) {
    if (kind != DW_UT_compile && kind != DW_UT_skeleton) continue;
    if (kind == DW_UT_compile || unit.content.addr == nullptr) unit.content = unit.skeleton;
    ForEachRange(unit.skeleton, [&](uint64_t start, uint64_t end) {
      ranges_.emplace(start, Range{end, units_.size()});
    });
    units_.push_back(unit);
  }
}

const Unit* ScopeIndex::UnitAt(uint64_t address) const {
  auto after = ranges_.upper_bound(address);
  if (after == ranges_.begin()) return nullptr;
  const Range& range = (--after)->second;
  return address < range.end ? &units_[range.unit] : nullptr;
}

std::vector<Dwarf_Die> ScopeIndex::ScopesAt(const Unit& unit, uint64_t address) {
  auto [entry, is_new] = functions_.try_emplace(&unit);
  std::vector<Dwarf_Die>& functions = entry->second;
  if (is_new) CollectFunctions(unit.content, 0, functions);
  const auto function =
      std::find_if(functions.begin(), functions.end(), [&](Dwarf_Die die) { return Covers(die, address); });
  if (function == functions.end()) return {};
  std::vector<Dwarf_Die> scopes{*function};
  AddInnerScopes(*function, address, 0, scopes);
  return scopes;
}

}  // namespace rankscope::symbols
