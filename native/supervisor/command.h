#pragma once

#include <sys/types.h>

namespace rankscope::supervisor {

struct Command {
  // The standard streams are a terminal made for this job, which becomes its controlling one.
  bool own_terminal;
  const char* directory;
  char** arguments;
};

// Starts the command in the host's process group, or in a session on its own terminal, and moves this
// process out of reach of signals sent to either. Returns -1 and sets errno if it cannot be run.
pid_t Start(const Command& command);

}  // namespace rankscope::supervisor
