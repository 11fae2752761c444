#pragma once

#include <ctime>

#include "python/frames.h"

namespace rankscope::probe {

struct Exception {
  static constexpr int kMaxFrames = 64;

  struct Frame {
    python::Frame frame;
    int line;  // Negative where the traceback leaves it to the line table.
  };

  timespec time;
  const char* type;
  char text[1024];
  bool is_cut;
  bool ends_process;  // A program that embeds the interpreter may go on.
  int depth;
  Frame frames[kMaxFrames];  // Innermost first.
};

// Has an exception that no Python code catches noted as a crash. Call it from a thread that has Python
// frames, with or without the GIL. Only the first call does anything.
void WatchForExceptions();

}  // namespace rankscope::probe
