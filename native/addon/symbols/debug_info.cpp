#include "addon/symbols/debug_info.h"

#include <sstream>

namespace rankscope::symbols {
namespace {

// Entries lie in the module, in the file that dwz shares between modules, or in a unit's own .dwo file.
constexpr size_t kMainFile = 0;
constexpr size_t kSharedFile = 1;
constexpr size_t kFirstUnitFile = 2;

Dwarf* FileNumbered(const DebugInfo& info, size_t number) {
  if (number == kMainFile) return info.module.dwarf();
  if (number == kSharedFile) return dwarf_getalt(info.module.dwarf());
  const std::vector<Unit>& units = info.index.units();
  return number - kFirstUnitFile < units.size() ? dwarf_cu_getdwarf(units[number - kFirstUnitFile].content.cu)
                                                : nullptr;
}

bool IsInTypesSection(Dwarf_Die die) {
  Dwarf_Half version = 0;
  uint8_t kind = 0;
  dwarf_cu_info(die.cu, &version, &kind, nullptr, nullptr, nullptr, nullptr, nullptr);
  return version < 5 && kind == DW_UT_type;
}

}  // namespace

std::string DebugInfo::IdOf(Dwarf_Die die) const {
  size_t file = 0;
  while (file < kFirstUnitFile + index.units().size() &&
         FileNumbered(*this, file) != dwarf_cu_getdwarf(die.cu))
    ++file;
  return std::to_string(file) + (IsInTypesSection(die) ? "t" : "i") + std::to_string(dwarf_dieoffset(&die));
}

std::optional<Dwarf_Die> DebugInfo::Find(const std::string& id) const {
  size_t file = 0;
  char section = 0;
  Dwarf_Off offset = 0;
  if (!(std::istringstream(id) >> file >> section >> offset)) return std::nullopt;
  Dwarf_Die die;
  const auto read = section == 't' ? dwarf_offdie_types : dwarf_offdie;
  if (read(FileNumbered(*this, file), offset, &die) == nullptr) return std::nullopt;
  return die;
}

FunctionIndex& IndexOf(DebugInfo& info, Dwarf_Die function) {
  return info.functions.try_emplace(function.addr, function).first->second;
}

std::string AbsolutePath(const Unit& unit, const char* file) {
  if (file == nullptr) return "";
  const std::string folder = TextOf(unit.skeleton, DW_AT_comp_dir);
  return file[0] == '/' || folder.rfind('/', 0) != 0 ? file : folder + "/" + file;
}

Json DeclarationOf(const Unit& unit, Dwarf_Die die) {
  // Not dwarf_decl_file: it takes file 0, which DWARF 5 allows, for none, and aborts on split units.
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  const char* file = nullptr;
  if (dwarf_formudata(dwarf_attr_integrate(&die, DW_AT_decl_file, &attribute), &number) == 0) {
    Dwarf_Die owner = unit.skeleton;
    if (attribute.cu != unit.content.cu)
      dwarf_cu_info(attribute.cu, nullptr, nullptr, &owner, nullptr, nullptr, nullptr, nullptr);
    Dwarf_Files* files = nullptr;
    if (dwarf_getsrcfiles(&owner, &files, nullptr) == 0)
      file = dwarf_filesrc(files, number, nullptr, nullptr);
  }
  return JsonObject()
      .Set("file", AbsolutePath(unit, file))
      .Set("line", NumberOf(die, DW_AT_decl_line).value_or(0))
      .Done();
}

}  // namespace rankscope::symbols
