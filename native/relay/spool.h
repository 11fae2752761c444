#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "format/budget.h"
#include "relay/connection.h"
#include "relay/process_copy.h"

namespace rankscope::relay {

// The folder that this node's processes record into. It is the relay's working folder.
class Spool {
 public:
  explicit Spool(std::filesystem::path folder);

  // Identifies the spool, so a relay that replaces a killed one has the same id.
  uint64_t Id() const;
  // By the name of their folder.
  std::map<std::string, ProcessCopy>& processes() { return processes_; }
  void Discover();
  bool HasLivingProcess() const;

  // Removes the spool if `unneeded()` holds while no process can join.
  bool RemoveIf(const std::function<bool()>& unneeded);
  // Sleeps. Returns early when a process joins, ends or asks for a delivery, or when `also` can be read.
  void Sleep(int milliseconds, int also) const;
  // Stores a file that the host keeps the same on all nodes.
  void Store(const std::string& name, std::string_view bytes) const;
  // What this node's processes have claimed of the disk budget.
  format::Usage Usage() const;
  // Tells this node's processes how much of the budget the other nodes use. `host_usage` is the host's total,
  // which includes `sent`.
  void NoteHostUsage(std::string_view host_usage, const format::Usage& sent) const;

 private:
  void ListProcesses();

  std::filesystem::path folder_;
  Descriptor folder_fd_;
  Descriptor changes_;
  std::map<std::string, ProcessCopy> processes_;
};

// Removes what this user's relays of other jobs have left beside `spool` when they were killed.
void RemoveAbandonedSpools(const std::filesystem::path& spool);

}  // namespace rankscope::relay
