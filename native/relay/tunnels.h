#pragma once

#include <string_view>

#include "relay/connection.h"

namespace rankscope::relay {

// Byte streams between this node and the host. Each is a child process with a connection of its own, so a
// debugger never waits behind records.
class Tunnels {
 public:
  // The start barrier's socket is made in the working folder, since a socket's path must be short.
  Tunnels();

  // Runs a command, with the host as its standard input and output.
  void Run(uint64_t request, std::string_view words) const;
  // Connects the ranks that wait at the start barrier to the host's debugger. Returns whether any tunnel is
  // open.
  bool Poll() const;
  int barrier() const { return barrier_.Get(); }

 private:
  Descriptor barrier_;
};

}  // namespace rankscope::relay
