#pragma once

#include <map>
#include <vector>

#include "addon/symbols/die.h"
#include "addon/symbols/range_index.h"

namespace rankscope::symbols {

struct Unit {
  // Has the address ranges and the line table.
  Dwarf_Die skeleton;
  // Has the functions and types. It differs from the skeleton only with -gsplit-dwarf.
  Dwarf_Die content;
};

// Finds what covers an address. libdw's own search needs .debug_aranges, which clang does not write, and
// misses functions that are nested in other functions.
class ScopeIndex {
 public:
  // `dwarf` may be null.
  explicit ScopeIndex(Dwarf* dwarf);

  const std::vector<Unit>& units() const { return units_; }
  const Unit* UnitAt(uint64_t address) const;
  // The function, then the blocks and inlined functions within it, outermost first.
  std::vector<Dwarf_Die> ScopesAt(const Unit& unit, uint64_t address);

 private:
  struct Range {
    uint64_t end;
    size_t unit;
  };
  // The functions of a unit, or the outermost blocks of a function or block.
  struct Parts {
    std::vector<Dwarf_Die> entries;
    RangeIndex code;
  };
  std::optional<Dwarf_Die> PartAt(Dwarf_Die whole, bool is_unit, uint64_t address);

  std::vector<Unit> units_;
  std::map<uint64_t, Range> ranges_;
  std::map<const void*, Parts> parts_;
};

}  // namespace rankscope::symbols
