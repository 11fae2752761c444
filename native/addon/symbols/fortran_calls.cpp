#include "addon/symbols/debug_info.h"

namespace rankscope::symbols {
namespace {

// Larger than any compiled function; it bounds the search in a damaged file.
constexpr uint64_t kMaxFunctionBytes = 16 << 20;
// How far from a call the lines of its neighbouring statements are sought.
constexpr uint64_t kNearBytes = 48;

struct Call {
  Callee callee;
  const CallEntry* entry;
};

// By return address.
std::map<uint64_t, Call> CallsOf(DebugInfo& info, Dwarf_Die function) {
  std::map<uint64_t, Call> calls;
  for (const CallEntry& entry : IndexOf(info, function).calls()) {
    const uint64_t end = entry.address;
    calls[end] = {
        entry.is_tail_call ? info.code.JumpBefore(end) : info.code.CallBefore(end).value_or(Callee{}),
        &entry};
  }
  const bool is_described = !calls.empty();
  ForEachRange(function, [&](uint64_t start, uint64_t end) {
    for (uint64_t address = start + 1; address <= std::min(end, start + kMaxFunctionBytes); ++address) {
      const std::optional<Callee> callee = info.code.CallBefore(address);
      // The two bytes of a call through a register may also occur by chance.
      if (callee && !(is_described && callee->symbol.empty()))
        calls.try_emplace(address, Call{*callee, nullptr});
    }
  });
  return calls;
}

// The nearest line in one direction that is not the call's own, or 0.
uint64_t LineNear(const Unit& unit, uint64_t end, int direction, const Place& own) {
  for (uint64_t distance = 1; distance <= kNearBytes; distance += 2) {
    const Place place = LineAt(unit, end - 1 + direction * static_cast<int64_t>(distance));
    if (place.line != own.line) return place.file == own.file ? place.line : 0;
  }
  return 0;
}

JsonObject Describe(const Place& place, const std::string& symbol, int64_t within) {
  return JsonObject()
      .Set("file", place.file)
      .Set("line", place.line)
      .Set("symbol", symbol)
      .Set("within", within);
}

}  // namespace

Json FortranCallsAround(DebugInfo& info, uint64_t address) {
  const Unit* unit = info.index.UnitAt(address - 1);
  const std::vector<Dwarf_Die> around = FunctionsAt(info, address - 1);
  std::vector<Json> calls;
  if (unit == nullptr || around.empty() || !IsGfortrans(around[0]))
    return JsonObject().Set("producer", "").Set("calls", calls).Done();

  // An inlined call is listed before the first call within it.
  std::map<const void*, int64_t> inlined;
  for (const auto& [end, call] : CallsOf(info, around[0])) {
    int64_t within = -1;
    for (const Dwarf_Die& scope : FunctionsAt(info, end - 1)) {
      if (TagOf(scope) != DW_TAG_inlined_subroutine) continue;
      const auto [known, is_new] = inlined.try_emplace(scope.addr, static_cast<int64_t>(calls.size()));
      if (is_new) calls.push_back(Describe(CallOf(*unit, scope), TextOf(scope, DW_AT_name), within).Done());
      within = known->second;
    }
    const Place place = LineAt(*unit, end - 1);
    JsonObject described = Describe(place, call.callee.symbol, within).Set("offset", end);
    if (call.entry != nullptr) {
      described.Set("arguments", IndexOf(info, around[0]).ArgumentsOf(*call.entry))
          .Set("near", std::vector{LineNear(*unit, end, -1, place), LineNear(*unit, end, 1, place)});
    }
    calls.push_back(described.Done());
  }
  return JsonObject().Set("producer", ProducerOf(around[0])).Set("calls", calls).Done();
}

}  // namespace rankscope::symbols
