#pragma once

#include "probe/core/basics.h"

// In a job that the debug adapter launched, waits until gdb has attached, the first time that it is called.
// The preloaded library finds it by name. The other side is extension/features/debugger/io/start-barrier.ts.
extern "C" RANKSCOPE_EXPORT void rankscope_await_debugger();

namespace rankscope::probe {

// While this object lives, gdb is not told of each library that is loaded; it is told once, at the end. Open
// MPI loads and unloads a hundred in MPI_Init, and each would stop the rank three times.
class RANKSCOPE_EXPORT QuietLoading {
 public:
  QuietLoading();
  ~QuietLoading();
  QuietLoading(const QuietLoading&) = delete;
  QuietLoading& operator=(const QuietLoading&) = delete;

 private:
  arch::Instruction* hook_ = nullptr;
};

// Lets the process outlive a gdb that dies with its breakpoints in place. A trap of the program's own goes on
// to the handler that was there.
void WatchForTraps();

// Lets a debugger that attaches later ask for ptrace permission, where Yama denies it: it writes its pid into
// the recording and sends SIGURG, which a process ignores by default.
void ListenForDebugger(const char* recording);

}  // namespace rankscope::probe
