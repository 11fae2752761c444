#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "addon/symbols/proc_files.h"

namespace rankscope::symbols {

// A thread of another process, kept still so that its stack can be read. It gets no signal, and none of its
// system calls fails or returns early.
//
// There is no call to let it go. The kernel does that when the thread that made this object ends, and then
// also delivers any signal that has arrived meanwhile. So a reader that is killed leaves things as one that
// finishes.
class HeldThread {
 public:
  struct Registers {
    uint64_t instruction;
    uint64_t stack;
    // In DWARF's order. Empty for a thread that was left asleep.
    std::vector<uint64_t> general;
  };

  // Asks the thread to stop, and does not wait. Throws `std::system_error` if the system refuses.
  explicit HeldThread(pid_t id);

  // False while the thread has yet to stop.
  bool Poll();

  // Whether `registers` still describe the thread, which may not be so for one that was left asleep.
  bool IsStill() const;

  pid_t id() const { return id_; }
  // As it was before it was asked to stop.
  const Stat& stat() const { return stat_; }
  const std::optional<Registers>& registers() const { return registers_; }

 private:
  pid_t id_;
  Stat stat_;
  std::string asleep_in_;
  std::optional<Registers> registers_;
};

}  // namespace rankscope::symbols
