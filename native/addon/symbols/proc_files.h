#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

// Reading /proc. Whatever cannot be read is empty.

namespace rankscope::symbols {

std::string ProcPath(pid_t pid, const std::string& name);
std::string ReadText(const std::string& path);
std::string ReadLink(const std::string& path);

// The entries of a folder whose names are numbers.
std::vector<pid_t> NumberedEntries(const std::string& folder);

// The first number of a line in a process's "status", or 0.
int64_t StatusNumber(pid_t pid, const std::string& field);

// What "stat" says of a process or a thread.
struct Stat {
  explicit Stat(pid_t id);

  std::string name;
  char state = 'X';  // As ps shows it; X if it has gone.
  pid_t parent = 0;
  uint64_t start_ticks = 0;

  bool HasEnded() const { return state == 'X' || state == 'Z'; }
};

}  // namespace rankscope::symbols
