#include <algorithm>

#include "addon/symbols/debug_info.h"
#include "addon/symbols/location.h"

namespace rankscope::symbols {
namespace {

bool IsVariable(Dwarf_Die die) {
  return TagOf(die) == DW_TAG_variable || TagOf(die) == DW_TAG_formal_parameter;
}
bool IsBlock(Dwarf_Die die) {
  return TagOf(die) == DW_TAG_lexical_block || TagOf(die) == DW_TAG_inlined_subroutine;
}

Json Describe(const DebugInfo& info, const Unit& unit, Dwarf_Die variable, const std::vector<Piece>& pieces,
              bool overlaid) {
  std::vector<Json> parts;
  parts.reserve(pieces.size());
  for (const Piece& piece : pieces) {
    parts.push_back(JsonObject()
                        .Set("from", piece.route.from)
                        .Set("steps", piece.route.steps)
                        .Set("isValue", piece.is_value)
                        .Set("offset", piece.offset)
                        .Set("size", piece.size)
                        .Done());
  }
  const std::optional<Dwarf_Die> type = ReferenceOf(variable, DW_AT_type);
  return JsonObject()
      .Set("name", TextOf(variable, DW_AT_name))
      .Set("type", type ? info.IdOf(*type) : "")
      .Set("size", type ? SizeOf(*type) : 0)
      .Set("declaredAt", DeclarationOf(unit, variable))
      .Set("overlaid", overlaid)
      .Set("pieces", parts)
      .Done();
}

struct FrameReader {
  const DebugInfo& info;
  const Unit& unit;
  const std::vector<Dwarf_Die>& scopes;
  uint64_t address;
  std::optional<Route> frame_base;
  std::vector<Json> variables;

  // Variables out of scope count too: one of them may share its stack slot with the buffer.
  void Collect(Dwarf_Die scope, bool in_scope, int depth) {
    if (depth > kMaxNesting) return;
    for (Dwarf_Die child : ChildrenOf(scope)) {
      if (IsBlock(child)) {
        const bool entered = std::any_of(scopes.begin(), scopes.end(),
                                         [&](const Dwarf_Die& each) { return each.addr == child.addr; });
        Collect(child, entered || (in_scope && !HasCode(child)), depth + 1);
      } else if (IsVariable(child)) {
        const std::vector<Piece> pieces = PiecesAt(child, DW_AT_location, address, frame_base);
        if (!pieces.empty()) variables.push_back(Describe(info, unit, child, pieces, !in_scope));
      }
    }
  }
};

// The function that optimised code says it calls here. It is not the observed one after a tail call.
std::string CalleeAt(const std::vector<Dwarf_Die>& scopes, uint64_t return_address) {
  for (const Dwarf_Die& scope : scopes) {
    for (Dwarf_Die child : ChildrenOf(scope)) {
      const bool is_gnu = TagOf(child) == DW_TAG_GNU_call_site;
      if (!is_gnu && TagOf(child) != DW_TAG_call_site) continue;
      Dwarf_Attribute attribute;
      Dwarf_Addr address = 0;
      dwarf_formaddr(dwarf_attr(&child, is_gnu ? +DW_AT_low_pc : +DW_AT_call_return_pc, &attribute),
                     &address);
      if (address != return_address) continue;
      const std::optional<Dwarf_Die> callee =
          ReferenceOf(child, is_gnu ? +DW_AT_abstract_origin : +DW_AT_call_origin);
      return callee ? TextOf(*callee, DW_AT_name) : "";
    }
  }
  return "";
}

void CollectStatics(const Unit& unit, Dwarf_Die parent, int depth, std::vector<StaticVariable>& statics) {
  if (depth > kMaxNesting) return;
  for (Dwarf_Die child : ChildrenOf(parent)) {
    const int tag = TagOf(child);
    if (tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
        tag == DW_TAG_lexical_block || tag == DW_TAG_common_block) {
      CollectStatics(unit, child, depth + 1, statics);
    }
    Dwarf_Attribute location;
    if (tag != DW_TAG_variable || dwarf_attr(&child, DW_AT_location, &location) == nullptr) continue;
    if (dwarf_whatform(&location) != DW_FORM_exprloc && dwarf_whatform(&location) != DW_FORM_block1) continue;
    const std::vector<Piece> pieces = PiecesAt(child, DW_AT_location, 0, std::nullopt);
    const std::optional<Dwarf_Die> type = ReferenceOf(child, DW_AT_type);
    if (!type || pieces.size() != 1 || pieces[0].is_value || pieces[0].route.from != kFromModule) continue;
    statics.push_back({static_cast<uint64_t>(pieces[0].route.steps[0]), SizeOf(*type), child, &unit,
                       TagOf(parent) == DW_TAG_common_block});
  }
}

}  // namespace

Json FrameOfCall(DebugInfo& info, uint64_t address) {
  // Within the call instruction. On its last byte, gcc already counts the argument registers as lost.
  const uint64_t call = address - 2;
  const Unit* unit = info.index.UnitAt(call);
  const std::vector<Dwarf_Die> scopes =
      unit == nullptr ? std::vector<Dwarf_Die>() : info.index.ScopesAt(*unit, call);
  std::vector<Json> variables;
  if (unit != nullptr && !scopes.empty()) {
    FrameReader reader{info, *unit, scopes, call, {}, {}};
    const std::vector<Piece> base = PiecesAt(scopes.front(), DW_AT_frame_base, call, std::nullopt);
    if (!base.empty()) reader.frame_base = base.front().route;
    reader.Collect(scopes.front(), true, 0);
    variables = std::move(reader.variables);
  }
  return JsonObject()
      .Set("places", PlacesOfCall(info, address))
      .Set("unit", unit == nullptr ? "" : info.IdOf(unit->skeleton))
      .Set("callee", CalleeAt(scopes, address))
      .Set("variables", variables)
      .Done();
}

Json StaticsAt(DebugInfo& info, uint64_t address) {
  // Every procedure that uses a common block describes it again.
  constexpr size_t kMaxAnswers = 16;
  if (!info.statics) {
    info.statics.emplace();
    for (const Unit& unit : info.index.units()) CollectStatics(unit, unit.content, 0, *info.statics);
  }
  std::vector<Json> found;
  for (const StaticVariable& variable : *info.statics) {
    if (variable.address == 0 || address - variable.address >= variable.size || found.size() == kMaxAnswers)
      continue;
    found.push_back(Describe(info, *variable.unit, variable.die,
                             PiecesAt(variable.die, DW_AT_location, 0, std::nullopt),
                             variable.in_common_block));
  }
  return ToJson(found);
}

}  // namespace rankscope::symbols
