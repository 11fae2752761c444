#pragma once

#include "probe/core/basics.h"

namespace rankscope::probe {

enum class CrashCause { kSignal, kAbort, kMpiError, kExit, kException };

struct Exception;

// Leaves the cause and this thread's stack in the state file. `code` is the signal or the exit code, and
// `fault` the instruction that raised a signal. Safe in a signal handler.
RANKSCOPE_EXPORT void NoteCrash(CrashCause cause, int code, uintptr_t fault = 0);
void ForgetCrash();

// Likewise for an uncaught Python exception. Call it again when more is known of the same one.
void NoteException(const Exception& exception);

// Installs the probe's handler for the fatal signals, chained to the current ones. Call it again to chain to
// handlers that the program has set since.
RANKSCOPE_EXPORT void WatchForSignals();

// A handler needs another stack when the thread's own has overflowed. `stack` is null at first.
void InstallSignalStack(void*& stack);
void RemoveSignalStack(const void* stack);

}  // namespace rankscope::probe
