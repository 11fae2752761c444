#include "addon/symbols/debug_info.h"
#include "addon/symbols/location.h"

namespace rankscope::symbols {
namespace {

// With more variables than this, the host queries those it needs, so that each call does not repeat them all.
constexpr size_t kFewVariables = 64;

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
      .Set("isParameter", TagOf(variable) == DW_TAG_formal_parameter)
      .Set("pieces", parts)
      .Done();
}

struct CallFrame {
  CallFrame(DebugInfo& info, uint64_t return_address)
      // Within the call instruction. On its last byte, gcc already counts the argument registers as lost.
      : address(return_address - 2), unit(info.index.UnitAt(address)) {
    if (unit != nullptr) scopes = info.index.ScopesAt(*unit, address);
    if (!scopes.empty()) function = &IndexOf(info, scopes[0]);
  }

  std::vector<Json> Variables(const DebugInfo& info, const Slots* slots) const {
    std::vector<Json> variables;
    if (function == nullptr) return variables;
    for (const Local& local : function->LocalsAt(address, scopes, slots))
      variables.push_back(Describe(info, *unit, local.die, local.pieces, !local.in_scope));
    return variables;
  }

  uint64_t address;
  const Unit* unit;
  std::vector<Dwarf_Die> scopes;
  FunctionIndex* function = nullptr;
};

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
  const CallFrame frame(info, address);
  const bool has_many = frame.function != nullptr && frame.function->variable_count() > kFewVariables;
  return JsonObject()
      .Set("places", PlacesOfCall(info, address))
      .Set("unit", frame.unit == nullptr ? "" : info.IdOf(frame.unit->skeleton))
      .Set("callee", frame.function == nullptr ? "" : frame.function->CalleeAt(address))
      .Set("variables", has_many ? std::nullopt : std::optional(frame.Variables(info, nullptr)))
      .Done();
}

Json VariablesInSlots(DebugInfo& info, uint64_t address, const Slots& slots) {
  return ToJson(CallFrame(info, address).Variables(info, &slots));
}

Json StaticsAt(DebugInfo& info, uint64_t address) {
  // Every procedure that uses a common block describes it again.
  constexpr size_t kMaxResults = 16;
  if (!info.statics) {
    info.statics.emplace();
    for (const Unit& unit : info.index.units()) CollectStatics(unit, unit.content, 0, *info.statics);
    for (size_t item = 0; item < info.statics->size(); ++item) {
      const StaticVariable& variable = (*info.statics)[item];
      if (variable.address == 0) continue;
      info.static_data.Add(static_cast<int64_t>(variable.address),
                           static_cast<int64_t>(variable.address + variable.size), item);
    }
  }
  std::vector<Json> found;
  for (const size_t item : info.static_data.At(address)) {
    if (found.size() == kMaxResults) break;
    const StaticVariable& variable = (*info.statics)[item];
    found.push_back(Describe(info, *variable.unit, variable.die,
                             PiecesAt(variable.die, DW_AT_location, 0, std::nullopt),
                             variable.in_common_block));
  }
  return ToJson(found);
}

}  // namespace rankscope::symbols
