#pragma once

#include <optional>
#include <string>
#include <vector>

#include "addon/symbols/function_index.h"
#include "addon/symbols/json.h"
#include "addon/symbols/machine_code.h"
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
      : module(path, build_id), code(module), index(module.dwarf()) {}

  // An identifier for a DIE that is the same each time the module is opened.
  std::string IdOf(Dwarf_Die die) const;
  std::optional<Dwarf_Die> Find(const std::string& id) const;

  ModuleFile module;
  MachineCode code;
  ScopeIndex index;
  std::optional<std::vector<StaticVariable>> statics;
  RangeIndex static_data;
  std::map<const void*, FunctionIndex> functions;
  std::optional<std::map<std::string, Dwarf_Die>> fortran_modules;
};

// The source location of the call that returns to `address`, then of each call that it was inlined through.
Json PlacesOfCall(DebugInfo& info, uint64_t address);
// The variables of the function that makes that call, with their locations at the call. The list is null if
// the function has many.
Json FrameOfCall(DebugInfo& info, uint64_t address);
// Those of the variables that are in a register, or in one of these slots.
Json VariablesInSlots(DebugInfo& info, uint64_t address, const Slots& slots);
// The variable that a name means in the source of that call, as a list of one or none.
Json VariableNamed(DebugInfo& info, uint64_t address, const std::string& name);
// The compiler of that call, with its options.
Json ProducerOfCall(DebugInfo& info, uint64_t address);
// All calls of the function that makes that call, in the order of its code. None unless gfortran compiled it.
Json FortranCallsAround(DebugInfo& info, uint64_t address);
// What the call that returns to `address` calls.
Json CalleeOfCall(DebugInfo& info, uint64_t address);
// The function that has this address or symbol, with its tail calls. Null if there is none.
Json FunctionAt(DebugInfo& info, uint64_t address);
Json FunctionNamed(DebugInfo& info, const std::string& symbol);
// The global and static variables that cover a data address.
Json StaticsAt(DebugInfo& info, uint64_t address);
// A type and those that it contains, but not those that it points to.
Json TypeWithParts(DebugInfo& info, const std::string& id);
// The named structs and unions of the unit that has this code address, or of all units.
Json NamedTypes(DebugInfo& info, std::optional<uint64_t> address);

struct Place {
  std::string file;
  uint64_t line = 0;
  std::string function;
};

// The function that has the address, then those inlined into it there.
std::vector<Dwarf_Die> FunctionsAt(DebugInfo& info, uint64_t address);
Place LineAt(Unit unit, uint64_t address);
// Where an inlined function was called.
Place CallOf(Unit unit, Dwarf_Die inlined);
// A symbol as its function is written in the source.
std::string ReadableName(const std::string& symbol);
FunctionIndex& IndexOf(DebugInfo& info, Dwarf_Die function);
uint64_t SizeOf(Dwarf_Die type);
std::string AbsolutePath(const Unit& unit, const char* file);
Json DeclarationOf(const Unit& unit, Dwarf_Die die);

}  // namespace rankscope::symbols
