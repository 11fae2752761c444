// Finds what a name means at a call, by the scoping rules of C, C++ and Fortran.

#include <algorithm>
#include <cstdlib>

#include "addon/symbols/debug_info.h"

namespace rankscope::symbols {
namespace {

// Modules that use each other can be reached in very many ways.
constexpr int kMaxImports = 500;

struct Found {
  Dwarf_Die die;
  bool in_common_block;
};

bool IsVariable(Dwarf_Die die) {
  return TagOf(die) == DW_TAG_variable || TagOf(die) == DW_TAG_formal_parameter ||
         TagOf(die) == DW_TAG_constant;
}

// A unit that uses a Fortran module only declares it.
Dwarf_Die DefinitionOfModule(DebugInfo& info, Dwarf_Die module) {
  if (!info.fortran_modules) {
    info.fortran_modules.emplace();
    for (const Unit& unit : info.index.units()) {
      for (Dwarf_Die child : ChildrenOf(unit.content)) {
        if (TagOf(child) == DW_TAG_module && dwarf_hasattr(&child, DW_AT_declaration) == 0)
          info.fortran_modules->emplace(TextOf(child, DW_AT_name), child);
      }
    }
  }
  const auto found = info.fortran_modules->find(TextOf(module, DW_AT_name));
  return found == info.fortran_modules->end() ? module : found->second;
}

class NameSearch {
 public:
  NameSearch(DebugInfo& info, const std::string& name) : info_(info), name_(name) {}

  // Whatever has the name in this scope, which need not be a variable.
  std::optional<Found> In(Dwarf_Die scope, int depth = 0) {
    if (depth > kMaxNesting) return {};
    std::vector<Dwarf_Die> imports;
    for (const Dwarf_Die& child : ChildrenOf(scope)) {
      const int tag = TagOf(child);
      std::optional<Found> found;
      if (tag == DW_TAG_imported_module) {
        imports.push_back(child);
      } else if (tag == DW_TAG_common_block) {
        found = In(child, depth + 1);
        if (found) found->in_common_block = true;
      } else if (tag == DW_TAG_imported_declaration) {
        const std::optional<Dwarf_Die> target = ReferenceOf(child, DW_AT_import);
        const std::string alias = TextOf(child, DW_AT_name);
        if (target && (alias.empty() ? TextOf(*target, DW_AT_name) : alias) == name_)
          found = Found{*target, false};
      } else if ((IsVariable(child) || tag == DW_TAG_subprogram) && TextOf(child, DW_AT_name) == name_) {
        found = Found{child, false};
      }
      if (found) return found;
    }
    for (const Dwarf_Die& import : imports) {
      if (const std::optional<Found> found = InImport(import, depth + 1)) return found;
    }
    return {};
  }

 private:
  std::optional<Found> InImport(Dwarf_Die import, int depth) {
    // Its children are the names that it changes.
    if (const std::optional<Found> renamed = In(import, depth)) return renamed;
    const std::optional<Dwarf_Die> module = ReferenceOf(import, DW_AT_import);
    if (!module || TagOf(*module) != DW_TAG_module || ++imports_ > kMaxImports) return {};
    std::optional<Found> found = In(DefinitionOfModule(info_, *module), depth);
    const bool is_public =
        found && (found->in_common_block || dwarf_hasattr(&found->die, DW_AT_external) != 0);
    return is_public ? found : std::nullopt;
  }

  DebugInfo& info_;
  const std::string& name_;
  int imports_ = 0;
};

// Searches the blocks of the innermost function, and sets `function` to its description.
std::optional<Found> FindLocal(DebugInfo& info, const std::vector<Dwarf_Die>& scopes, const std::string& name,
                               Dwarf_Die& function) {
  NameSearch search(info, name);
  for (auto scope = scopes.rbegin(); scope != scopes.rend(); ++scope) {
    // A copy of a function lists only the variables that the optimiser has left.
    function = ReferenceOf(*scope, DW_AT_abstract_origin).value_or(*scope);
    std::optional<Found> found = search.In(*scope);
    if (!found && function.addr != scope->addr) found = search.In(function);
    if (found || TagOf(*scope) != DW_TAG_lexical_block) return found;
  }
  return {};
}

// The host procedure, module, namespaces and unit around a function.
std::optional<Found> FindAround(DebugInfo& info, Dwarf_Die function, const std::string& name) {
  Dwarf_Die declaration = ReferenceOf(function, DW_AT_specification).value_or(function);
  Dwarf_Die* around = nullptr;
  const int count = dwarf_getscopes_die(&declaration, &around);
  NameSearch search(info, name);
  std::optional<Found> found;
  for (int index = 1; index < count && !found; ++index) found = search.In(around[index]);
  free(around);
  return found;
}

// Optimised code may make one call of several, and give it the line of any.
bool IsCertainlyPassed(const FunctionIndex& function, uint64_t address, const std::string& name) {
  return function.calls().empty() ||
         std::any_of(function.calls().begin(), function.calls().end(), [&](const CallEntry& call) {
           if (call.address != address) return false;
           const std::vector<std::string> passed = function.ArgumentsOf(call);
           return std::find(passed.begin(), passed.end(), name) != passed.end();
         });
}

std::vector<Dwarf_Die> ScopesOfCall(DebugInfo& info, uint64_t address) {
  const Unit* unit = info.index.UnitAt(address - 1);
  return unit == nullptr ? std::vector<Dwarf_Die>{} : info.index.ScopesAt(*unit, address - 1);
}

}  // namespace

Json ProducerOfCall(DebugInfo& info, uint64_t address) {
  const std::vector<Dwarf_Die> scopes = ScopesOfCall(info, address);
  return ToJson(scopes.empty() ? "" : ProducerOf(scopes[0]));
}

Json VariableNamed(DebugInfo& info, uint64_t address, const std::string& name) {
  const std::vector<Dwarf_Die> scopes = ScopesOfCall(info, address);
  if (scopes.empty()) return ToJson(std::vector<Json>{});
  Dwarf_Die function = scopes[0];
  std::optional<Found> found = FindLocal(info, scopes, name, function);
  // In a method, the name may be a member's.
  if (!found) found = FindLocal(info, scopes, "this", function);
  if (!found) found = FindAround(info, function, name);
  const std::optional<Dwarf_Die> type =
      found && IsVariable(found->die) ? ReferenceOf(found->die, DW_AT_type) : std::nullopt;
  if (!type) return ToJson(std::vector<Json>{});
  const std::string own_name = TextOf(found->die, DW_AT_name);
  return ToJson(
      std::vector{JsonObject()
                      .Set("isThis", own_name == "this" && name != "this")
                      .Set("type", info.IdOf(*type))
                      .Set("declaredAt", DeclarationOf(*info.index.UnitAt(address - 1), found->die))
                      .Set("isShared", found->in_common_block || TagOf(found->die) == DW_TAG_formal_parameter)
                      .Set("isPassed", IsCertainlyPassed(IndexOf(info, scopes[0]), address, own_name))
                      .Done()});
}

}  // namespace rankscope::symbols
