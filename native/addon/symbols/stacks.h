#pragma once

#include <napi.h>

namespace rankscope::symbols {

// readStacks(pids, milliseconds): the text of WalkStacks.
Napi::Value ReadStacks(const Napi::CallbackInfo& call);

}  // namespace rankscope::symbols
