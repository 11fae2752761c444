#pragma once

#include "probe/core/basics.h"

namespace rankscope::probe {

// A mapped file is not coherent between machines. So a process away from the host records into a spool on its
// own node, which the node's relay copies to the host. While this object lives the spool exists and has a
// relay.
class SpoolLock {
 public:
  SpoolLock();
  ~SpoolLock();
  SpoolLock(const SpoolLock&) = delete;
  SpoolLock& operator=(const SpoolLock&) = delete;

  // Null where the process writes to the recording itself. The string outlives this object.
  const char* folder() const;
  // A cause and its remedy, or null.
  const char* failure() const { return failure_; }

 private:
  const char* failure_ = nullptr;
  int descriptor_ = -1;
};

// Connects the socket, through the relay, to the start barrier of the host's debugger.
bool ConnectToBarrierOfRelay(int socket);

// Waits, for a bounded time, until the host has answered the relay of this process.
void AwaitDelivery();

// Gives the relay a moment to send the note, since a batch system kills the relay with the last rank. A
// signal handler may call it.
void DeliverCrashNote();

}  // namespace rankscope::probe
