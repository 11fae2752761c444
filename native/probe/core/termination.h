#pragma once

// A batch system sends SIGTERM to the ranks and the host at once, so the host comes too late to read their
// stacks. Where SIGTERM would end a rank anyway, the rank first notes its own. The program never sees that
// handler.

namespace rankscope::probe {

// Called once the probe hears of the program's calls to `sigaction` and `signal`.
void StartWatchingForTermination();

// Installs the handler if SIGTERM has its default action. That includes the moment when another handler
// restores the default to raise the signal again, as LLVM's does in every process that has loaded PoCL.
void WatchForTermination();

// Puts the default action back in the handler's place. Both are safe in a signal handler.
void StopWatchingForTermination();

}  // namespace rankscope::probe
