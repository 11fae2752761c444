#pragma once

#include <deque>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "addon/reader/events.h"
#include "addon/reader/process_reader.h"

namespace rankscope::reader {

struct Refreshed {
  bool running;
  uint32_t number;                      // Of this refresh, from 1.
  std::vector<ProcessState> processes;  // Those that may have changed.
  bool more = false;
};

struct Query {
  std::vector<std::pair<uint32_t, IndexFilter>> processes;
  double since;
  bool newest_first;
  uint64_t skip;
  uint64_t limit;
};

struct Match {
  uint32_t process;
  Clock clock;
  Capture capture;
};

struct Page {
  uint64_t total;
  std::vector<Match> matches;
};

// All the processes of one recording. Any thread may call it.
class RecordingReader {
 public:
  // A buffer up to this size comes with its capture, which saves a round trip for each.
  static constexpr uint64_t kInlineBytes = 256;

  RecordingReader(std::string folder, std::string lock_path, int64_t start_nanoseconds);

  // The job's lock tells whether it runs, unless the caller knows better.
  Refreshed Refresh(std::optional<bool> running);
  // A refresh gives a batch of processes at a time, so that the host takes in one while the next is read.
  Refreshed Continue(bool running);
  // `ProcessReader::CountCalls` of each process that was alive at the last refresh. `ignored` has an entry
  // for each process. Empty if only a refresh can tell what has happened.
  std::vector<uint64_t> CountCalls(const std::vector<std::vector<uint32_t>>& ignored);
  Page Find(const Query& query);
  std::optional<uint64_t> Copy(uint32_t process, uint64_t id, uint64_t offset, uint8_t* into,
                               uint64_t length);
  EventPage Events(uint32_t process, const EventRequest& request);
  void SetCopies(uint32_t process, Copies copies);
  void SetWatched(uint32_t process, const std::vector<uint32_t>& sites, bool watched);

  // No refresh changes the processes while `use` has them.
  template <class Use>
  auto WithProcesses(Use use) {
    const std::lock_guard lock(mutex_);
    for (ProcessReader& process : processes_) process.IndexCaptures();
    return use(std::as_const(processes_));
  }

 private:
  std::set<std::string> ListFolders() const;
  void ReadBatch(Refreshed& result);
  void LoadMatches(std::vector<Match>& matches);

  std::mutex mutex_;
  std::string folder_;
  std::string lock_path_;
  int64_t start_nanoseconds_;
  uint32_t refreshes_ = 0;
  size_t next_process_ = 0;
  std::set<std::string> known_folders_;
  std::deque<ProcessReader> processes_;
};

}  // namespace rankscope::reader
