#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "addon/launch/system.h"

namespace rankscope::launch {

struct SpawnRequest {
  // The command line that runs the supervisor.
  std::vector<std::string> supervisor;
  std::string directory;
  std::vector<std::string> command;
  std::vector<std::string> environment;
  int lock;
  // The job's side of a terminal; without one the job shares this process's standard streams.
  std::optional<int> terminal;
};

struct Supervisor {
  pid_t pid;
  Descriptor control;
};

// A null-terminated array, as exec needs.
std::vector<char*> PointersTo(std::vector<std::string>& strings);

Supervisor SpawnSupervisor(const SpawnRequest& request);

}  // namespace rankscope::launch
