#include <cxxabi.h>

#include <cstdlib>
#include <cstring>

#include "addon/symbols/debug_info.h"

namespace rankscope::symbols {
namespace {

bool IsMangled(const std::string& name) { return name.rfind("_Z", 0) == 0; }

bool IsLambda(Dwarf_Die function) {
  const std::optional<Dwarf_Die> object = ReferenceOf(function, DW_AT_object_pointer);
  return object && TextOf(*object, DW_AT_name) == "__closure";
}

std::string FunctionName(Dwarf_Die function) {
  const std::string linkage_name = TextOf(function, DW_AT_linkage_name);
  if (IsMangled(linkage_name)) return ReadableName(linkage_name);
  return (IsLambda(function) ? "{lambda}::" : "") + ReadableName(TextOf(function, DW_AT_name));
}

// gcc describes a part that it has split off a function as a call from that function's own name.
bool IsPartOf(Dwarf_Die inlined, Dwarf_Die function) {
  return TextOf(inlined, DW_AT_name) == TextOf(function, DW_AT_name) &&
         NumberOf(inlined, DW_AT_call_line) == NumberOf(function, DW_AT_decl_line) &&
         NumberOf(inlined, DW_AT_call_column) == NumberOf(function, DW_AT_decl_column);
}

// The start of an OpenMP region's code, whose address is loaded just before the call that runs it.
std::optional<uint64_t> RegionStartedBefore(DebugInfo& info, uint64_t end) {
  constexpr uint64_t kArgumentBytes = 96;
  for (uint64_t address = end - 1; address + kArgumentBytes > end; --address) {
    const FunctionSymbol* function = info.code.FunctionLoadedBefore(address);
    if (function != nullptr && strstr(function->name, "._omp_fn.") != nullptr) return function->start;
  }
  return {};
}

void NameBySymbol(DebugInfo& info, const std::string& symbol, Place& place) {
  // Debug information gives a C++ function with internal linkage only its bare name.
  if (place.function.empty() || IsMangled(symbol)) place.function = ReadableName(symbol);
  // An OpenMP region is named by its function's symbol, which in Fortran is `solve_` or `MAIN__`.
  const size_t region = symbol.find("._omp_fn.");
  const FunctionSymbol* owner = region == std::string::npos || IsMangled(symbol)
                                    ? nullptr
                                    : info.module.SymbolNamed(symbol.substr(0, region));
  const auto functions = owner == nullptr ? std::vector<Dwarf_Die>() : FunctionsAt(info, owner->start);
  if (!functions.empty()) place.function = FunctionName(functions.front());
}

std::vector<Place> PlacesAt(DebugInfo& info, uint64_t end) {
  // A return address is the instruction after the call, which may belong to the next line.
  const uint64_t address = end - 1;
  std::vector<Place> places(1);
  const char* symbol = info.module.FunctionAt(address);
  if (const Unit* unit = info.index.UnitAt(address)) {
    const std::string callee = info.code.CallBefore(end).value_or(Callee{}).symbol;
    // gcc gives that call the line of whatever came before.
    const auto region = callee.rfind("GOMP_parallel", 0) == 0 ? RegionStartedBefore(info, end) : std::nullopt;
    places.back() = LineAt(*unit, region.value_or(address));
    const std::vector<Dwarf_Die> functions = FunctionsAt(info, address);
    for (auto function = functions.rbegin(); function != functions.rend(); ++function) {
      places.back().function = FunctionName(*function);
      if (TagOf(*function) == DW_TAG_inlined_subroutine) places.push_back(CallOf(*unit, *function));
    }
    // The inlined head of a function, calling the rest of it.
    if (places.size() > 1 && callee.find(".part.") != std::string::npos &&
        callee.find(TextOf(functions.back(), DW_AT_name)) != std::string::npos)
      places.erase(places.begin());
    // gfortran's own `main` calls the program, and has the line of one of its declarations.
    if (symbol != nullptr && strcmp(symbol, "main") == 0 && !functions.empty() &&
        IsGfortrans(functions.front()))
      places.back() = {"", 0, "main"};
  }
  if (symbol != nullptr) NameBySymbol(info, symbol, places.back());
  std::string& outermost = places.back().function;
  // Cython's helpers lie between a script and the method that it calls.
  if (outermost.rfind("__Pyx_", 0) == 0) outermost.clear();
  if (const char* method = info.module.PythonMethodAt(address)) outermost = method;
  return places;
}

}  // namespace

std::string ReadableName(const std::string& symbol) {
  // The compiler names its copies of a function `f.constprop.0`, `f.cold` or `f._omp_fn.0`.
  std::string name = symbol.substr(0, symbol.find('.', 1));
  // gfortran's symbol for a module procedure is `__module_MOD_procedure`.
  if (const size_t mark = name.find("_MOD_"); name.rfind("__", 0) == 0 && mark != std::string::npos)
    return name.substr(mark + sizeof "_MOD_" - 1);
  if (!IsMangled(name)) return name;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : name;
}

std::vector<Dwarf_Die> FunctionsAt(DebugInfo& info, uint64_t address) {
  std::vector<Dwarf_Die> functions;
  const Unit* unit = info.index.UnitAt(address);
  if (unit == nullptr) return functions;
  for (const Dwarf_Die& scope : info.index.ScopesAt(*unit, address)) {
    if (TagOf(scope) != DW_TAG_lexical_block && (functions.empty() || !IsPartOf(scope, functions.back())))
      functions.push_back(scope);
  }
  return functions;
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

Json PlacesOfCall(DebugInfo& info, uint64_t address) {
  std::vector<Json> places;
  for (const Place& place : PlacesAt(info, address)) {
    places.push_back(
        JsonObject().Set("file", place.file).Set("line", place.line).Set("function", place.function).Done());
  }
  return ToJson(places);
}

}  // namespace rankscope::symbols
