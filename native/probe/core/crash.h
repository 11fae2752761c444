#pragma once

#include "probe/core/basics.h"

namespace rankscope::probe {

enum class CrashCause { kSignal, kAbort, kMpiError, kExit };

// Leaves the cause and this thread's stack in the state file. `code` is the signal or the exit code, and
// `fault` the instruction that raised a signal. Safe in a signal handler.
RANKSCOPE_EXPORT void NoteCrash(CrashCause cause, int code, uintptr_t fault = 0);
void ForgetCrash();

// Puts the probe's handler in front of whatever now handles the fatal signals. Call it again to get in front
// of handlers that the program has set since.
RANKSCOPE_EXPORT void WatchForSignals();

// A handler needs another stack when the thread's own has overflowed. `stack` is null at first.
void LendSignalStack(void*& stack);
void TakeBackSignalStack(const void* stack);

}  // namespace rankscope::probe
