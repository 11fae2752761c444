#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Small readers of debug information entries. Attributes are also looked for in an entry's declaration and
// in the function that it was inlined from.
namespace rankscope::symbols {

// Deeper than any real program nests; it bounds recursion on damaged files.
inline constexpr int kMaxNesting = 64;

inline int TagOf(Dwarf_Die die) { return dwarf_tag(&die); }

inline bool IsBlock(Dwarf_Die die) {
  return TagOf(die) == DW_TAG_lexical_block || TagOf(die) == DW_TAG_inlined_subroutine;
}

inline bool HasCode(Dwarf_Die die) {
  return dwarf_hasattr(&die, DW_AT_low_pc) != 0 || dwarf_hasattr(&die, DW_AT_ranges) != 0;
}

inline std::vector<Dwarf_Die> ChildrenOf(Dwarf_Die parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    children.push_back(child);
  }
  return children;
}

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

inline std::string TextOf(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text == nullptr ? "" : text;
}

inline std::optional<uint64_t> NumberOf(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &number) != 0) return std::nullopt;
  return number;
}

inline std::optional<Dwarf_Die> ReferenceOf(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Die target;
  if (dwarf_formref_die(dwarf_attr_integrate(&die, name, &attribute), &target) == nullptr)
    return std::nullopt;
  return target;
}

// The compiler and its options. With link-time optimisation, a function's code lies in another unit.
inline std::string ProducerOf(Dwarf_Die function) {
  Dwarf_Die origin = ReferenceOf(function, DW_AT_abstract_origin).value_or(function);
  Dwarf_Die unit;
  return dwarf_diecu(&origin, &unit, nullptr, nullptr) == nullptr ? "" : TextOf(unit, DW_AT_producer);
}

inline bool IsGfortrans(Dwarf_Die function) { return ProducerOf(function).rfind("GNU Fortran", 0) == 0; }

}  // namespace rankscope::symbols
