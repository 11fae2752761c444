#pragma once

#include <sys/types.h>

namespace rankscope::supervisor {

struct Command {
  // The standard streams are a terminal made for this job, which becomes its controlling one.
  bool own_terminal;
  const char* directory;
  char** arguments;
};

// Strips the prefix from the job's variables, now that the loader can no longer act on them.
void UnprefixEnvironment();

// Starts the command in the host's process group, or in the foreground of its own terminal, and moves this
// process out of reach of signals sent to either. Returns -1 and sets errno if it cannot be run.
pid_t Start(const Command& command);

// Takes the terminal's foreground back, as a shell does, since this process's exit sends SIGHUP to the
// foreground group.
void TakeForeground();

}  // namespace rankscope::supervisor
