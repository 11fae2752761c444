#include "addon/symbols/location.h"

namespace rankscope::symbols {
namespace {

std::optional<Route> IndexedAddress(Dwarf_Attribute* attribute, const Dwarf_Op* operation) {
  Dwarf_Attribute entry;
  Dwarf_Addr address = 0;
  if (dwarf_getlocation_attr(attribute, operation, &entry) != 0 || dwarf_formaddr(&entry, &address) != 0)
    return {};
  return Route{kFromModule, {static_cast<int64_t>(address)}};
}

void Add(Route& route, uint64_t offset) {
  route.steps.back() = static_cast<int64_t>(route.steps.back() + offset);
}

std::optional<Route> StartOf(Dwarf_Attribute* attribute, const Dwarf_Op* operation,
                             std::optional<Route> frame_base) {
  const int atom = operation->atom;
  const auto operand = static_cast<int64_t>(operation->number);
  if (atom >= DW_OP_reg0 && atom <= DW_OP_reg31) return Route{atom - DW_OP_reg0, {0}};
  if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) return Route{atom - DW_OP_breg0, {operand}};
  if (atom == DW_OP_call_frame_cfa) return Route{kFromFrame, {0}};
  if (atom == DW_OP_addr) return Route{kFromModule, {operand}};
  if (atom == DW_OP_addrx || atom == DW_OP_GNU_addr_index) return IndexedAddress(attribute, operation);
  if (atom != DW_OP_fbreg || !frame_base) return {};
  Add(*frame_base, operation->number);
  return frame_base;
}

std::optional<Piece> Evaluate(Dwarf_Attribute* attribute, const Dwarf_Op* first, const Dwarf_Op* end,
                              const std::optional<Route>& frame_base) {
  const std::optional<Route> start = first == end ? std::nullopt : StartOf(attribute, first, frame_base);
  if (!start) return {};
  Piece piece{*start, first->atom >= DW_OP_reg0 && first->atom <= DW_OP_reg31, 0, {}};
  for (const Dwarf_Op* operation = first + 1; operation != end; ++operation) {
    if (operation->atom == DW_OP_deref) {
      piece.route.steps.push_back(0);
    } else if (operation->atom == DW_OP_plus_uconst) {
      Add(piece.route, operation->number);
    } else if (operation->atom == DW_OP_stack_value) {
      piece.is_value = true;
    } else {
      return {};
    }
  }
  return piece;
}

}  // namespace

std::vector<Piece> PiecesAt(Dwarf_Die die, unsigned name, uint64_t address,
                            const std::optional<Route>& frame_base) {
  Dwarf_Attribute attribute;
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (dwarf_getlocation_addr(dwarf_attr(&die, name, &attribute), address, &operations, &count, 1) != 1)
    return {};
  std::vector<Piece> pieces;
  const Dwarf_Op* const end = operations + count;
  uint64_t offset = 0;
  for (const Dwarf_Op* first = operations; first < end;) {
    const Dwarf_Op* last = first;
    for (; last != end && last->atom != DW_OP_piece; ++last) {
      if (last->atom == DW_OP_bit_piece) return pieces;
    }
    if (std::optional<Piece> piece = Evaluate(&attribute, first, last, frame_base)) {
      piece->offset = offset;
      if (last != end) piece->size = last->number;
      pieces.push_back(*piece);
    }
    if (last == end) break;
    offset += last->number;
    first = last + 1;
  }
  return pieces;
}

}  // namespace rankscope::symbols
