#include "addon/symbols/function_index.h"

#include "addon/symbols/debug_info.h"

namespace rankscope::symbols {
namespace {

// Stands for the function's frame base, which may differ from call to call.
constexpr int64_t kFromFrameBase = -3;
// Limits the out-of-scope candidates: optimised code may put the variables of any number of blocks in one
// slot.
constexpr size_t kMaxOutOfScope = 32;
// Larger than any stack frame. Clamping to it keeps a damaged file's offsets from overflowing.
constexpr int64_t kMaxOffset = int64_t{1} << 48;

int64_t Bounded(int64_t offset) { return std::clamp(offset, -kMaxOffset, kMaxOffset); }

// How far past its first step a route that starts in the piece may begin.
int64_t ReachOf(Dwarf_Die variable, const Piece& piece) {
  if (piece.route.steps.size() > 1) return 1;
  if (piece.is_value) return kMaxOffset;
  const std::optional<Dwarf_Die> type = ReferenceOf(variable, DW_AT_type);
  return static_cast<int64_t>(
      std::clamp<uint64_t>(piece.size.value_or(type ? SizeOf(*type) : 0), 1, kMaxOffset));
}

// The distance of a route's first step from the canonical frame address, if it lies in the frame.
std::optional<int64_t> OffsetInFrame(const Route& route, const Slots& slots) {
  if (route.from == kFromFrame) return Bounded(route.steps[0]);
  const auto base = slots.bases.find(route.from);
  if (base == slots.bases.end()) return std::nullopt;
  return Bounded(route.steps[0]) + Bounded(base->second);
}

bool MayStartIn(Dwarf_Die variable, const Piece& piece, const Slots& slots) {
  const std::optional<int64_t> start = OffsetInFrame(piece.route, slots);
  if (!start) return piece.route.from != kFromModule;
  const int64_t end = *start + ReachOf(variable, piece);
  return std::any_of(slots.offsets.begin(), slots.offsets.end(),
                     [&](int64_t offset) { return *start <= offset && offset < end; });
}

}  // namespace

FunctionIndex::FunctionIndex(Dwarf_Die function) : function_(function) {
  Collect(function, function.addr, 0);
  distinct_.clear();
}

void FunctionIndex::Collect(Dwarf_Die parent, Scope scope, int depth) {
  if (depth > kMaxNesting) return;
  for (const Dwarf_Die& child : ChildrenOf(parent)) {
    const int tag = TagOf(child);
    if (IsBlock(child)) Collect(child, HasCode(child) ? child.addr : scope, depth + 1);
    if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) AddVariable(child, scope);
    if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) AddCall(child);
  }
}

void FunctionIndex::AddCall(Dwarf_Die call) {
  const bool is_gnu = TagOf(call) == DW_TAG_GNU_call_site;
  Dwarf_Attribute attribute;
  Dwarf_Addr address = 0;
  dwarf_formaddr(dwarf_attr(&call, is_gnu ? +DW_AT_low_pc : +DW_AT_call_return_pc, &attribute), &address);
  const bool is_start =
      address == 0 && dwarf_formaddr(dwarf_attr(&call, DW_AT_call_pc, &attribute), &address) == 0;
  const bool is_tail_call = dwarf_hasattr(&call, is_gnu ? +DW_AT_GNU_tail_call : +DW_AT_call_tail_call) != 0;
  calls_.push_back({call, address, is_start, is_tail_call});
  if (const auto callee = ReferenceOf(call, is_gnu ? +DW_AT_abstract_origin : +DW_AT_call_origin))
    callees_.emplace(address, *callee);
}

void FunctionIndex::AddVariable(Dwarf_Die die, Scope scope) {
  Dwarf_Attribute location;
  if (dwarf_attr(&die, DW_AT_location, &location) == nullptr) return;
  const size_t item = variables_.size();
  variables_.push_back({die, scope});

  if (Dwarf_Block expression; dwarf_formblock(&location, &expression) != 0) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    Dwarf_Op* operations = nullptr;
    size_t count = 0;
    for (ptrdiff_t next = 0;
         (next = dwarf_getlocations(&location, next, &base, &start, &end, &operations, &count)) > 0;) {
      moving_.Add(static_cast<int64_t>(start), static_cast<int64_t>(end), item);
    }
    return;
  }
  const std::optional<Dwarf_Die> type = ReferenceOf(die, DW_AT_type);
  for (const Piece& piece : PiecesAt(die, DW_AT_location, 0, Route{kFromFrameBase, {0}})) {
    const int64_t from = piece.route.from;
    const int64_t start = Bounded(piece.route.steps[0]);
    if (from == kFromModule) continue;
    fixed_[scope][from].Add(start, start + ReachOf(die, piece), item);
    if (!piece.is_value &&
        distinct_.emplace(TextOf(die, DW_AT_name), type ? type->addr : nullptr, from, start).second) {
      fixed_[nullptr][from].Add(start, start + ReachOf(die, piece), item);
    }
  }
}

std::set<size_t> FunctionIndex::Candidates(uint64_t address, const std::vector<Dwarf_Die>& scopes,
                                           const Slots& slots, const std::optional<Route>& frame_base) {
  std::set<size_t> items;
  const auto add = [&items](const std::vector<size_t>& more) { items.insert(more.begin(), more.end()); };
  const auto search = [&](Scope scope, size_t limit) {
    for (auto& [from, index] : fixed_[scope]) {
      const std::optional<Route> start = from == kFromFrameBase ? frame_base : Route{from, {0}};
      const auto base = start && start->steps.size() == 1 ? OffsetInFrame(*start, slots) : std::nullopt;
      if (!base) {
        add(index.Overlapping(INT64_MIN, INT64_MAX, limit));
        continue;
      }
      for (const int64_t offset : slots.offsets)
        add(index.Overlapping(Bounded(offset) - *base, Bounded(offset) - *base + 1, limit));
    }
  };
  add(moving_.At(address));
  for (const Dwarf_Die& scope : scopes) search(scope.addr, SIZE_MAX);
  search(nullptr, kMaxOutOfScope);
  return items;
}

std::vector<Local> FunctionIndex::LocalsAt(uint64_t address, const std::vector<Dwarf_Die>& scopes,
                                           const Slots* slots) {
  const std::vector<Piece> base = PiecesAt(function_, DW_AT_frame_base, address, std::nullopt);
  const std::optional<Route> frame_base = base.empty() ? std::nullopt : std::optional(base.front().route);
  std::vector<Local> locals;
  const auto add = [&](const Variable& variable) {
    std::vector<Piece> pieces = PiecesAt(variable.die, DW_AT_location, address, frame_base);
    const auto is_wanted = [&](const Piece& piece) {
      return slots == nullptr || MayStartIn(variable.die, piece, *slots);
    };
    const auto is_own = [&](const Dwarf_Die& scope) { return scope.addr == variable.scope; };
    if (std::any_of(pieces.begin(), pieces.end(), is_wanted))
      locals.push_back({variable.die, std::move(pieces), std::any_of(scopes.begin(), scopes.end(), is_own)});
  };
  if (slots == nullptr) {
    for (const Variable& variable : variables_) add(variable);
  } else {
    for (const size_t item : Candidates(address, scopes, *slots, frame_base)) add(variables_[item]);
  }
  return locals;
}

std::vector<std::string> FunctionIndex::ArgumentsOf(const CallEntry& call) const {
  const uint64_t address = call.address - 2;
  const Route frame_base{kFromFrameBase, {0}};
  const unsigned value =
      TagOf(call.die) == DW_TAG_GNU_call_site ? +DW_AT_GNU_call_site_value : +DW_AT_call_value;
  std::set<std::pair<int64_t, std::vector<int64_t>>> passed;
  for (const Dwarf_Die& parameter : ChildrenOf(call.die)) {
    for (const Piece& piece : PiecesAt(parameter, value, address, frame_base))
      passed.emplace(piece.route.from, piece.route.steps);
  }
  std::vector<std::string> names;
  for (size_t item = 0; !passed.empty() && item < variables_.size(); ++item) {
    for (const Piece& piece : PiecesAt(variables_[item].die, DW_AT_location, address, frame_base)) {
      if (!piece.is_value && passed.count({piece.route.from, piece.route.steps}) > 0)
        names.push_back(TextOf(variables_[item].die, DW_AT_name));
    }
  }
  return names;
}

std::string FunctionIndex::CalleeAt(uint64_t return_address) const {
  const auto callee = callees_.find(return_address);
  return callee == callees_.end() ? "" : TextOf(callee->second, DW_AT_name);
}

}  // namespace rankscope::symbols
