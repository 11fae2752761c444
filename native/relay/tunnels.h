#pragma once

#include <string_view>

#include "relay/connection.h"

namespace rankscope::relay {

// Byte streams between this node and the host. Each is a child process with a connection of its own, so a
// debugger never waits behind records.
class Tunnels {
 public:
  // The gate is made in the working folder, since a socket's path must be short.
  Tunnels();

  // Runs a command, with the host as its standard input and output.
  void Run(uint64_t request, std::string_view words) const;
  // Puts the ranks that wait at the gate through to the host's debugger, and tells whether any tunnel is
  // open.
  bool Tend() const;
  int gate() const { return gate_.Get(); }

 private:
  Descriptor gate_;
};

}  // namespace rankscope::relay
