#pragma once

#include <optional>
#include <string>

#include "relay/connection.h"
#include "relay/host_clock.h"

namespace rankscope::relay {

// The connection that carries the records. It reconnects whenever it breaks.
class Uplink {
 public:
  explicit Uplink(uint64_t spool_id);

  // One attempt to deliver a sync batch. Returns the host's commands.
  std::optional<std::string> Exchange(format::SyncBatch batch, const std::string& commands);
  // How long to keep trying the link once no process is left.
  int64_t RetryTime() const;
  const HostClock& clock() const { return clock_; }

 private:
  void NoteFailure(const std::system_error& failure);

  uint64_t spool_id_;
  int64_t started_;
  std::optional<TlsStream> stream_;
  HostClock clock_;
  std::string unreached_note_;  // The file, once it is written.
  bool was_reached_ = false;
  bool is_refused_ = false;
};

}  // namespace rankscope::relay
