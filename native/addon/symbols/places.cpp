#include "addon/symbols/places.h"

#include <cxxabi.h>

#include <cstdlib>

namespace rankscope::symbols {
namespace {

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

std::string AbsolutePath(const Unit& unit, const char* file) {
  if (file == nullptr) return "";
  const std::string folder = TextOf(unit.skeleton, DW_AT_comp_dir);
  return file[0] == '/' || folder.rfind('/', 0) != 0 ? file : folder + "/" + file;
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

}  // namespace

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
  return places;
}

}  // namespace rankscope::symbols
