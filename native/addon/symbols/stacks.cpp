#include "addon/symbols/stacks.h"

#include "addon/background.h"
#include "addon/symbols/stack_walk.h"

// This runs in the host and not in a tool such as eu-stack, because many systems let a process trace only its
// own descendants.

namespace rankscope::symbols {

Napi::Value ReadStacks(const Napi::CallbackInfo& call) {
  return InBackground(
      call.Env(), [pid = call[0].As<Napi::Number>().Int32Value()] { return WalkStacks(pid); },
      [](Napi::Env env, const std::string& text) { return Napi::String::New(env, text); });
}

}  // namespace rankscope::symbols
