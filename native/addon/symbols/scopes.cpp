#include "addon/symbols/scopes.h"

namespace rankscope::symbols {
namespace {

void CollectFunctions(Dwarf_Die parent, int depth, std::vector<Dwarf_Die>& functions) {
  if (depth > kMaxNesting) return;
  for (const Dwarf_Die& child : ChildrenOf(parent)) {
    if (TagOf(child) == DW_TAG_subprogram && HasCode(child)) functions.push_back(child);
    CollectFunctions(child, depth + 1, functions);
  }
}

void CollectBlocks(Dwarf_Die parent, int depth, std::vector<Dwarf_Die>& blocks) {
  if (depth > kMaxNesting) return;
  for (const Dwarf_Die& child : ChildrenOf(parent)) {
    if (!IsBlock(child)) continue;
    if (HasCode(child)) {
      blocks.push_back(child);
    } else {
      CollectBlocks(child, depth + 1, blocks);
    }
  }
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

std::optional<Dwarf_Die> ScopeIndex::PartAt(Dwarf_Die whole, bool is_unit, uint64_t address) {
  const auto [entry, is_new] = parts_.try_emplace(whole.addr);
  Parts& parts = entry->second;
  if (is_new) (is_unit ? CollectFunctions : CollectBlocks)(whole, 0, parts.entries);
  for (size_t item = 0; is_new && item < parts.entries.size(); ++item) {
    ForEachRange(parts.entries[item], [&](uint64_t start, uint64_t end) {
      parts.code.Add(static_cast<int64_t>(start), static_cast<int64_t>(end), item);
    });
  }
  const std::vector<size_t> items = parts.code.At(address);
  return items.empty() ? std::nullopt : std::optional(parts.entries[items.front()]);
}

std::vector<Dwarf_Die> ScopeIndex::ScopesAt(const Unit& unit, uint64_t address) {
  std::vector<Dwarf_Die> scopes;
  for (auto scope = PartAt(unit.content, true, address); scope && scopes.size() <= kMaxNesting;
       scope = PartAt(*scope, false, address)) {
    scopes.push_back(*scope);
  }
  return scopes;
}

}  // namespace rankscope::symbols
