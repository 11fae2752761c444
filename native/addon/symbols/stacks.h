#pragma once

#include <napi.h>

namespace rankscope::symbols {

// readStacks(pid): the stack of each thread of a live process. Each thread is held only while it is read.
Napi::Value ReadStacks(const Napi::CallbackInfo& call);

}  // namespace rankscope::symbols
