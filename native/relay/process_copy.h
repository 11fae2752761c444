#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "relay/history_copy.h"
#include "relay/host_clock.h"
#include "relay/mapped_copy.h"

namespace rankscope::relay {

// Keeps the host's copy of one process's folder up to date. What is sent refers only to what was sent before
// it, so the copy is a valid recording at every moment.
class ProcessCopy {
 public:
  explicit ProcessCopy(const std::filesystem::path& folder);

  // Adds what is new to a sync batch, with at most `quota` bytes of history and as many of other long files.
  void Update(std::string& commands, uint64_t quota, const HostClock& clock);
  // Tells the process that the host has stored the batch.
  void Acknowledge() const;
  void SetWatched(uint32_t site, bool watched) const;

  bool IsAlive() const;
  bool has_backlog() const { return has_backlog_; }
  // Whether the current batch holds the last of this process's data.
  bool finished() const { return finished_; }
  const std::filesystem::path& folder() const { return folder_; }

 private:
  void Copy(Outbox& outbox, uint64_t quota, const HostClock& clock);
  bool SendMetadata(Outbox& outbox);
  bool SendOtherFiles(Outbox& outbox, uint64_t quota);
  void SendHeader(format::ProcessHeader header, Outbox& outbox, const HostClock& clock);
  void SendKernelThreads(pid_t pid, Outbox& outbox, const HostClock& clock);

  std::filesystem::path folder_;
  reader::File state_;
  HistoryCopy history_;
  std::vector<ThreadCopy> threads_;
  MappedCopy header_{format::kStateFile};
  MappedCopy requests_{format::kRequestsFile};
  std::string crash_sent_;
  std::map<std::string, uint64_t> other_files_sent_;
  uint64_t metadata_sent_ = 0;
  int64_t next_look_ = 0;
  int64_t polling_until_ = 0;
  uint32_t delivered_ = 0;
  bool has_backlog_ = false;
  bool finished_ = false;
};

}  // namespace rankscope::relay
