#include "addon/symbols/stacks.h"

#include "addon/background.h"
#include "addon/symbols/stack_walk.h"

// This runs in the host and not in a tool such as eu-stack, because many systems let a process trace only its
// own descendants.

namespace rankscope::symbols {

Napi::Value ReadStacks(const Napi::CallbackInfo& call) {
  const auto list = call[0].As<Napi::Array>();
  std::vector<pid_t> pids(list.Length());
  for (uint32_t index = 0; index < pids.size(); ++index)
    pids[index] = list.Get(index).As<Napi::Number>().Int32Value();
  const std::chrono::milliseconds limit(call[1].As<Napi::Number>().Int64Value());
  return InBackground(
      call.Env(), [pids, limit] { return WalkStacks(pids, limit); },
      [](Napi::Env env, const std::string& text) { return Napi::String::New(env, text); });
}

}  // namespace rankscope::symbols
