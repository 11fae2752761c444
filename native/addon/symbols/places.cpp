#include <cxxabi.h>

#include <cstdlib>

#include "addon/symbols/debug_info.h"

namespace rankscope::symbols {
namespace {

struct Place {
  std::string file;
  uint64_t line = 0;
  std::string function;
};

bool IsMangled(const std::string& name) { return name.rfind("_Z", 0) == 0; }

std::string ReadableName(const std::string& symbol) {
  // The compiler names its copies of a function `f.constprop.0`, `f.cold` or `f._omp_fn.0`.
  std::string name = symbol.substr(0, symbol.find('.', 1));
  if (!IsMangled(name)) return name;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : name;
}

std::string FunctionName(Dwarf_Die function) {
  const std::string linkage_name = TextOf(function, DW_AT_linkage_name);
  return ReadableName(IsMangled(linkage_name) ? linkage_name : TextOf(function, DW_AT_name));
}

Place LineAt(Unit unit, uint64_t address) {
  Dwarf_Line* row = dwarf_getsrc_die(&unit.skeleton, address);
  int line = 0;
  if (row == nullptr || dwarf_lineno(row, &line) != 0 || line < 0) return {};
  return {AbsolutePath(unit, dwarf_linesrc(row, nullptr, nullptr)), static_cast<uint64_t>(line), ""};
}

Place CallOf(Unit unit, Dwarf_Die inlined) {
  Dwarf_Files* files = nullptr;
  const std::optional<uint64_t> file = NumberOf(inlined, DW_AT_call_file);
  if (!file || dwarf_getsrcfiles(&unit.skeleton, &files, nullptr) != 0) return {};
  return {AbsolutePath(unit, dwarf_filesrc(files, *file, nullptr, nullptr)),
          NumberOf(inlined, DW_AT_call_line).value_or(0), ""};
}

std::vector<Place> PlacesAt(ModuleFile& module, ScopeIndex& index, uint64_t address) {
  std::vector<Place> places(1);
  if (const Unit* unit = index.UnitAt(address)) {
    places.back() = LineAt(*unit, address);
    const std::vector<Dwarf_Die> scopes = index.ScopesAt(*unit, address);
    for (auto scope = scopes.rbegin(); scope != scopes.rend(); ++scope) {
      if (TagOf(*scope) == DW_TAG_lexical_block) continue;
      places.back().function = FunctionName(*scope);
      if (TagOf(*scope) == DW_TAG_inlined_subroutine) places.push_back(CallOf(*unit, *scope));
    }
  }
  // Debug information gives a C++ function with internal linkage only its bare name.
  std::string& outermost = places.back().function;
  const char* symbol = module.FunctionAt(address);
  if (symbol != nullptr && (outermost.empty() || IsMangled(symbol))) outermost = ReadableName(symbol);
  // Cython's helpers lie between a script and the method that it calls.
  if (outermost.rfind("__Pyx_", 0) == 0) outermost.clear();
  if (const char* method = module.PythonMethodAt(address)) outermost = method;
  return places;
}

}  // namespace

Json PlacesOfCall(DebugInfo& info, uint64_t address) {
  std::vector<Json> places;
  // A return address is the instruction after the call, which may belong to the next line.
  for (const Place& place : PlacesAt(info.module, info.index, address - 1)) {
    places.push_back(
        JsonObject().Set("file", place.file).Set("line", place.line).Set("function", place.function).Done());
  }
  return ToJson(places);
}

}  // namespace rankscope::symbols
