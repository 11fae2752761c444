#include "addon/symbols/debug_info.h"

namespace rankscope::symbols {
namespace {

Json Describe(const Callee& callee) {
  return JsonObject()
      .Set("symbol", callee.symbol)
      .Set("name", ReadableName(callee.symbol))
      .Set("entry", callee.entry)
      .Done();
}

Json DescribeFunction(DebugInfo& info, const FunctionSymbol* symbol) {
  if (symbol == nullptr) return {"null"};
  const std::vector<Dwarf_Die> scopes = FunctionsAt(info, symbol->start);
  std::vector<Json> tail_calls;
  if (!scopes.empty()) {
    for (const CallEntry& call : IndexOf(info, scopes[0]).calls()) {
      if (!call.is_tail_call) continue;
      const uint64_t end = call.is_start ? info.code.EndOfJump(call.address) : call.address;
      tail_calls.push_back(
          JsonObject().Set("offset", end).Set("callee", Describe(info.code.JumpBefore(end))).Done());
    }
  }
  return JsonObject()
      .Set("symbol", symbol->name)
      .Set("entry", symbol->start)
      .Set("tailCalls", tail_calls)
      .Done();
}

}  // namespace

Json CalleeOfCall(DebugInfo& info, uint64_t address) {
  return Describe(info.code.CallBefore(address).value_or(Callee{}));
}

Json FunctionAt(DebugInfo& info, uint64_t address) {
  return DescribeFunction(info, info.module.SymbolAt(address));
}

Json FunctionNamed(DebugInfo& info, const std::string& symbol) {
  return DescribeFunction(info, info.module.SymbolNamed(symbol));
}

}  // namespace rankscope::symbols
