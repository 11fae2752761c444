#pragma once

#include <optional>
#include <string>
#include <vector>

#include "addon/reader/call_numbers.h"

namespace rankscope::reader {

// Turns a process's ticks into seconds since the job started.
struct Clock {
  uint64_t start_ticks;
  double start_seconds;
  double seconds_per_tick;

  double At(uint64_t ticks) const {
    return start_seconds + static_cast<double>(static_cast<int64_t>(ticks - start_ticks)) * seconds_per_tick;
  }
};

struct ThreadState {
  format::ThreadHeader header;
  std::vector<format::Counter> counters;
  std::optional<format::Call> current;  // Empty if it changed while it was read.
  std::optional<format::Call>
      poll;  // The last poll that found nothing, or the call after it. It may be torn.
  std::vector<format::Call> last_calls;  // Oldest first. While the process lives, they may be torn.
  std::vector<format::Channel> channels;
};

struct ProcessState {
  uint32_t process;
  bool alive;
  std::string folder;
  format::ProcessHeader header;
  Clock clock;
  std::vector<ThreadState> threads;
  std::vector<format::ListedRequest> requests;
  std::vector<uint8_t> crash;
  std::vector<uint8_t> new_metadata;
  std::vector<std::string> damage;
};

// Follows one folder under processes/.
class ProcessReader {
 public:
  ProcessReader(std::string folder, uint32_t number, int64_t job_start_nanoseconds);

  // Empty while the process is still setting up its files, and once its final state has been returned.
  std::optional<ProcessState> Refresh(bool job_running, uint32_t refresh);
  // The calls made so far, but for those at `ignored` sites, which are sorted. Empty if there is more to tell
  // than that: new metadata, damage, or a copy from another node.
  std::optional<uint64_t> CountCalls(const std::vector<uint32_t>& ignored) const;
  // Call it before using the index. A living process's is brought up to date only for those who ask.
  void IndexCaptures();
  void SetWatched(uint32_t site, bool watched) const;

  bool finished() const { return finished_; }
  const std::string& folder() const { return folder_; }
  const CaptureStore& captures() const { return captures_; }
  CallNumbers& call_numbers() { return call_numbers_; }
  // This clock stops following calibration at the first capture, so that a capture's time never changes.
  const Clock& capture_clock() const { return capture_clock_; }

 private:
  void ReadHeader(const File& file, ProcessState& state) const;
  ThreadState ReadThread(uint32_t number, bool alive, uint64_t last_calls);
  std::vector<format::Channel> ReadChannels(uint32_t thread, uint32_t count) const;
  void ReadRequests(ProcessState& state) const;
  void ReadHistory(ProcessState& state, uint32_t refresh);
  void ReadMetadata(ProcessState& state);

  struct RecentProgress {
    uint64_t seen;
    uint64_t taken;
  };

  std::string folder_;
  uint32_t number_;
  int64_t job_start_nanoseconds_;
  bool finished_ = false;
  uint64_t metadata_read_ = 0;
  std::vector<std::optional<RecentProgress>> recent_progress_;
  CaptureStore captures_;
  std::vector<std::string> history_damage_;  // For the next refresh to tell of.
  CallNumbers call_numbers_;
  Clock capture_clock_{};
};

}  // namespace rankscope::reader
