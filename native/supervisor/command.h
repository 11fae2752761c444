#pragma once

#include <sys/types.h>

namespace rankscope::supervisor {

struct Command {
  // The standard streams are a terminal made for this job, which becomes its controlling one.
  bool own_terminal;
  const char* directory;
  char** arguments;
};

// Makes the job's variables this process's own, now that the loader has passed them over.
void UnprefixEnvironment();

// Starts the command in the host's process group, or in the foreground of its own terminal, and moves this
// process out of reach of signals sent to either. Returns -1 and sets errno if it cannot be run.
pid_t Start(const Command& command);

// Takes the job's terminal back, as a shell does. The end of this process hangs up on its foreground.
void TakeForeground();

}  // namespace rankscope::supervisor
