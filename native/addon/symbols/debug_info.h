#pragma once

#include <optional>
#include <string>
#include <vector>

#include "addon/symbols/function_index.h"
#include "addon/symbols/json.h"
#include "addon/symbols/module_file.h"
#include "addon/symbols/scopes.h"

namespace rankscope::symbols {

struct StaticVariable {
  uint64_t address;
  uint64_t size;
  Dwarf_Die die;
  const Unit* unit;
  bool in_common_block;
};

// An open module. The schemas of the replies are in extension/recording/debug-info/schemas.ts.
struct DebugInfo {
  DebugInfo(const std::string& path, const std::string& build_id)
      : module(path, build_id), index(module.dwarf()) {}

  // An identifier for a DIE that is the same each time the module is opened.
  std::string IdOf(Dwarf_Die die) const;
  std::optional<Dwarf_Die> Find(const std::string& id) const;

  ModuleFile module;
  ScopeIndex index;
  std::optional<std::vector<StaticVariable>> statics;
  RangeIndex static_data;
  std::map<const void*, FunctionIndex> functions;
};

// The source location of the call that returns to `address`, then of each call that it was inlined through.
Json PlacesOfCall(DebugInfo& info, uint64_t address);
// The variables of the function that makes that call, with their locations at the call. The list is null if
// the function has many.
Json FrameOfCall(DebugInfo& info, uint64_t address);
// Those of the variables that are in a register, or in one of these slots.
Json VariablesInSlots(DebugInfo& info, uint64_t address, const Slots& slots);
// The global and static variables that cover a data address.
Json StaticsAt(DebugInfo& info, uint64_t address);
// A type and those that it contains, but not those that it points to.
Json TypeWithParts(DebugInfo& info, const std::string& id);
// The named structs and unions of the unit that has this code address, or of all units.
Json NamedTypes(DebugInfo& info, std::optional<uint64_t> address);

uint64_t SizeOf(Dwarf_Die type);
std::string AbsolutePath(const Unit& unit, const char* file);
Json DeclarationOf(const Unit& unit, Dwarf_Die die);

}  // namespace rankscope::symbols
