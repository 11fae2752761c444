#include "addon/reader/recording_reader.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <queue>
#include <tuple>
#include <utility>

namespace rankscope::reader {
namespace {

// One range of an index, being walked from its oldest or its newest end.
struct Cursor {
  uint32_t process;
  IndexRange range;
  double time;
  uint64_t id;
};

}  // namespace

RecordingReader::RecordingReader(std::string folder, std::string lock_path, int64_t start_nanoseconds)
    : folder_(std::move(folder)), lock_path_(std::move(lock_path)), start_nanoseconds_(start_nanoseconds) {}

Refreshed RecordingReader::Refresh(std::optional<bool> running) {
  const std::lock_guard lock(mutex_);
  Refreshed result{running ? *running : File(lock_path_).IsLocked(), ++refreshes_, {}};
  for (const std::string& folder : ListFolders()) {
    if (known_folders_.insert(folder).second)
      processes_.emplace_back(folder, processes_.size(), start_nanoseconds_);
  }
  next_process_ = 0;
  ReadBatch(result);
  return result;
}

Refreshed RecordingReader::Continue(bool running) {
  const std::lock_guard lock(mutex_);
  Refreshed result{running, refreshes_, {}};
  ReadBatch(result);
  return result;
}

std::vector<uint64_t> RecordingReader::CountCalls(const std::vector<std::vector<uint32_t>>& ignored) {
  const std::lock_guard lock(mutex_);
  if (ignored.size() != processes_.size() || ListFolders() != known_folders_) return {};
  std::vector<uint64_t> counts;
  for (size_t process = 0; process < processes_.size(); ++process) {
    if (processes_[process].finished()) continue;
    const std::optional<uint64_t> calls = processes_[process].CountCalls(ignored[process]);
    if (!calls) return {};
    counts.push_back(*calls);
  }
  return counts;
}

std::set<std::string> RecordingReader::ListFolders() const {
  std::set<std::string> folders;
  for (const auto& entry : std::filesystem::directory_iterator(folder_ + "/" + format::kProcessesFolder)) {
    if (entry.is_directory()) folders.insert(entry.path());
  }
  return folders;
}

void RecordingReader::ReadBatch(Refreshed& result) {
  constexpr size_t kBatch = 256;
  while (next_process_ < processes_.size() && result.processes.size() < kBatch) {
    auto state = processes_[next_process_++].Refresh(result.running, result.number);
    if (state) result.processes.push_back(std::move(*state));
  }
  result.more = next_process_ < processes_.size();
}

Page RecordingReader::Find(const Query& query) {
  const std::lock_guard lock(mutex_);
  const auto comes_later = [&query](const Cursor& a, const Cursor& b) {
    const auto order = [](const Cursor& c) { return std::tie(c.time, c.process, c.range.direction, c.id); };
    return query.newest_first ? order(a) < order(b) : order(b) < order(a);
  };
  std::priority_queue<Cursor, std::vector<Cursor>, decltype(comes_later)> cursors(comes_later);
  const auto offer = [&](uint32_t process, const IndexRange& range) {
    if (range.begin == range.end) return;
    const IndexEntry& next = query.newest_first ? range.end[-1] : *range.begin;
    cursors.push({process, range, processes_[process].capture_clock().At(next.begin), next.id});
  };

  Page page{0, {}};
  for (auto [process, filter] : query.processes) {
    ProcessReader& reader = processes_.at(process);
    reader.IndexCaptures();
    filter.too_early = [&](const IndexEntry& entry) {
      return reader.capture_clock().At(entry.begin) < query.since;
    };
    for (const IndexRange& range : reader.captures().index().Find(filter)) {
      page.total += range.end - range.begin;
      offer(process, range);
    }
  }
  for (uint64_t position = 0; !cursors.empty() && page.matches.size() < query.limit; ++position) {
    Cursor cursor = cursors.top();
    cursors.pop();
    if (position >= query.skip) {
      page.matches.push_back(
          {cursor.process, processes_[cursor.process].capture_clock(), {cursor.id, {}, {}, {}, {}}});
    }
    if (query.newest_first) {
      --cursor.range.end;
    } else {
      ++cursor.range.begin;
    }
    offer(cursor.process, cursor.range);
  }
  LoadMatches(page.matches);
  return page;
}

// Loads one process at a time, so that few files are open. Drops captures that were evicted meanwhile.
void RecordingReader::LoadMatches(std::vector<Match>& matches) {
  std::map<uint32_t, std::vector<Capture*>> by_process;
  for (Match& match : matches) by_process[match.process].push_back(&match.capture);
  for (const auto& [process, captures] : by_process) {
    const CaptureStore& store = processes_[process].captures();
    Journal history(processes_[process].folder(), kHistory);
    CallNumbers& numbers = processes_[process].call_numbers();
    numbers.Update(history, store);
    store.LoadEach(history, captures, kInlineBytes);
    for (Capture* capture : captures)
      if (capture->call.site != 0) capture->call.number = numbers.Of(capture->call);
  }
  const auto evicted = [](const Match& match) { return match.capture.call.site == 0; };
  matches.erase(std::remove_if(matches.begin(), matches.end(), evicted), matches.end());
}

std::optional<uint64_t> RecordingReader::Copy(uint32_t process, uint64_t id, uint64_t offset, uint8_t* into,
                                              uint64_t length) {
  const std::lock_guard lock(mutex_);
  const ProcessReader& reader = processes_.at(process);
  Journal history(reader.folder(), kHistory);
  return reader.captures().Copy(history, id, offset, into, length);
}

EventPage RecordingReader::Events(uint32_t process, const EventRequest& request) {
  const std::lock_guard lock(mutex_);
  const ProcessReader& reader = processes_.at(process);
  Journal history(reader.folder(), kHistory);
  return ReadEvents(history, reader.captures().segments(), request);
}

void RecordingReader::SetCopies(uint32_t process, Copies copies) {
  const std::lock_guard lock(mutex_);
  processes_.at(process).call_numbers().SetCopies(std::move(copies));
}

void RecordingReader::SetWatched(uint32_t process, const std::vector<uint32_t>& sites, bool watched) {
  const std::lock_guard lock(mutex_);
  for (const uint32_t site : sites) processes_.at(process).SetWatched(site, watched);
}

}  // namespace rankscope::reader
