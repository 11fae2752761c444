#pragma once

#include <elfutils/libdwfl.h>
#include <sys/types.h>

#include <map>
#include <vector>

#include "addon/symbols/json.h"
#include "python/frames.h"

namespace rankscope::symbols {

// The interpreter of another process, if it has one.
class PythonProcess {
 public:
  PythonProcess(Dwfl* dwfl, pid_t pid);

  // A thread's native frames, whose return addresses are given, with its Python frames in their places, each
  // as {file, line, function}. The thread must stand still.
  std::vector<Json> AddFrames(pid_t thread, const std::vector<Json>& native,
                              const std::vector<uint64_t>& addresses) const;

 private:
  pid_t pid_;
  python::Interpreter interpreter_{};
  std::map<pid_t, std::vector<uintptr_t>> thread_states_;
};

}  // namespace rankscope::symbols
