#pragma once

#include <napi.h>

namespace rankscope::symbols {

// readStacks(pid): the text of WalkStacks.
Napi::Value ReadStacks(const Napi::CallbackInfo& call);

}  // namespace rankscope::symbols
