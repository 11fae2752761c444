#include "addon/reader/process_reader.h"

#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <utility>

#include "addon/launch/system.h"

namespace rankscope::reader {
namespace {

constexpr uint64_t kMaxMetadataBytes = uint64_t{256} << 20;
constexpr uint64_t kLastCallsOfLiving = 2;
constexpr uint64_t kLastCallsOfDead = 32;

// Notes the damage and goes on, so that the other files are still read.
template <class Read>
void CatchDamage(ProcessState& state, Read read) {
  try {
    read();
  } catch (const Damage& fault) {
    state.damage.emplace_back(fault.what());
  }
}

std::vector<format::Call> ReadLastCalls(const File& file, uint64_t calls, uint64_t wanted) {
  std::vector<format::Call> last(std::min(calls, wanted));
  constexpr uint64_t kRing = offsetof(format::ThreadFile, recent_calls);
  const uint64_t first = (calls - last.size() + 1) % format::kRecentCalls;
  const uint64_t before_wrap = std::min<uint64_t>(last.size(), format::kRecentCalls - first);
  file.Read(kRing + first * sizeof(format::Call), last.data(), before_wrap * sizeof(format::Call));
  file.Read(kRing, last.data() + before_wrap, (last.size() - before_wrap) * sizeof(format::Call));
  return last;
}

// `thread` was read before. The thread may have gone on since, with calls that leave no capture.
ThreadEnd ReadThreadEnd(const File& file, uint32_t number, const ThreadState& thread,
                        const std::vector<format::RecentCapture>& recent) {
  const uint64_t newest = file.Read<format::ThreadHeader>(0).calls;
  const std::vector<format::Call> last_calls = ReadLastCalls(file, newest, format::kRecentCalls);
  // The thread overwrites a slot before it counts the call, and takes back the count of an empty poll.
  const uint64_t reached = std::max(newest, file.Read<format::ThreadHeader>(0).calls) + 3;
  const uint64_t first = reached > format::kRecentCalls ? reached - format::kRecentCalls : 1;
  if (first > thread.header.calls) return {};

  const uint64_t id_base = uint64_t{number} << format::kOrdinalBits;
  ThreadEnd end{{}, id_base + first, {}};
  const auto add = [&](const format::Call& call) {
    end.calls.push_back({call.id, call.number - 1, call.number, call.site});
  };
  // A thread may complete another's request.
  for (const format::RecentCapture& capture : recent) {
    if (capture.call.id > id_base && capture.call.id < end.first_id) add(capture.call);
  }
  for (const format::Call& call : last_calls) {
    if (call.id >= end.first_id && call.id <= id_base + newest) add(call);
  }
  for (const format::Counter& counter : thread.counters) end.totals[counter.site] += counter.calls;
  return end;
}

}  // namespace

ProcessReader::ProcessReader(std::string folder, uint32_t number, int64_t job_start_nanoseconds)
    : folder_(std::move(folder)), number_(number), job_start_nanoseconds_(job_start_nanoseconds) {}

std::optional<ProcessState> ProcessReader::Refresh(bool job_running, uint32_t refresh) {
  if (finished_) return std::nullopt;
  const File file(folder_ + "/" + format::kStateFile);
  if (job_running && (file.Size() < sizeof(format::StateFile) || file.Read<uint64_t>(0) == 0))
    return std::nullopt;

  ProcessState state{};
  state.process = number_;
  state.folder = folder_;
  // Checked first, so that everything that is then read of a dead process is final.
  state.alive = file.IsLocked();
  CatchDamage(state, [&] { ReadHeader(file, state); });
  if (const format::Origin origin = state.header.relay.origin; origin != format::Origin::kProcess) {
    state.alive = job_running && origin == format::Origin::kLiveCopy;
  }
  finished_ = !state.alive || !state.damage.empty();
  if (!state.damage.empty()) return state;

  CatchDamage(state, [&] { ReadHistory(state, refresh); });
  // An error handler may make hundreds of queries, which would hide the calls that led to a crash.
  const uint64_t last_calls_of_dead = state.crash.empty() ? kLastCallsOfDead : format::kRecentCalls - 1;
  const uint64_t last_calls = state.alive ? kLastCallsOfLiving : last_calls_of_dead;
  recent_progress_.resize(state.header.threads);
  for (uint32_t thread = 0; thread < state.header.threads; ++thread) {
    CatchDamage(state, [&] { state.threads.push_back(ReadThread(thread, state.alive, last_calls)); });
  }
  CatchDamage(state, [&] { ReadRequests(state); });
  // Read last, because everything else refers to metadata records that were written earlier.
  CatchDamage(state, [&] { ReadMetadata(state); });
  return state;
}

std::optional<uint64_t> ProcessReader::CountCalls(const std::vector<uint32_t>& ignored) const {
  try {
    const auto process = File(folder_ + "/" + format::kStateFile).Read<format::ProcessHeader>(0);
    if (process.relay.origin != format::Origin::kProcess || process.threads > format::kMaxThreads)
      return std::nullopt;
    uint64_t calls = 0;
    for (uint32_t thread = 0; thread < process.threads; ++thread) {
      const File file(folder_ + "/" + format::kThreadPrefix + std::to_string(thread));
      const uint32_t counters = file.Read<format::ThreadHeader>(0).counters;
      if (counters > format::kMaxCounters) return std::nullopt;
      for (const format::Counter& counter :
           file.ReadArray<format::Counter>(sizeof(format::ThreadFile), counters))
        if (!std::binary_search(ignored.begin(), ignored.end(), counter.site)) calls += counter.calls;
    }
    // Last, since a site's record is written before its counter.
    if (Journal(folder_, kMetadata).Written() != metadata_read_) return std::nullopt;
    return calls;
  } catch (const Damage&) {
    return std::nullopt;
  }
}

void ProcessReader::ReadHeader(const File& file, ProcessState& state) const {
  const auto header = file.Read<format::ProcessHeader>(0);
  if (header.magic == 0) file.Reject("was never filled in");
  if (header.magic != format::kMagic) file.Reject("is not a RankScope file");
  if (header.version == 0 || header.version > format::kFormatVersion)
    file.Reject("has format version " + std::to_string(header.version));
  const bool plausible_tick = header.seconds_per_tick > 0 && header.seconds_per_tick < 1;
  if (header.threads > format::kMaxThreads || header.request_slots > format::kMaxListedRequests ||
      header.crash_size > format::kCrashBytes || !plausible_tick || header.start_unix_nanoseconds < 0) {
    file.Reject("has an impossible header");
  }
  state.header = header;
  state.crash = file.ReadArray<uint8_t>(offsetof(format::StateFile, crash), header.crash_size);
  const double start = 1e-9 * static_cast<double>(header.start_unix_nanoseconds - job_start_nanoseconds_);
  state.clock = {header.start_ticks, start, header.seconds_per_tick};
}

void ProcessReader::IndexCaptures() {
  if (captures_.is_indexed()) return;
  try {
    Journal history(folder_, kHistory);
    captures_.Index(history, history_damage_);
  } catch (const Damage& fault) {
    history_damage_.emplace_back(fault.what());
  }
}

void ProcessReader::ReadHistory(ProcessState& state, uint32_t refresh) {
  if (captures_.index().empty()) capture_clock_ = state.clock;
  Journal history(folder_, kHistory);
  captures_.Update(history, refresh);
  if (!state.alive) captures_.Index(history, history_damage_);
  for (std::string& damage : std::exchange(history_damage_, {})) state.damage.push_back(std::move(damage));
  if (!state.alive && captures_.missing_bytes() > state.header.evicted_bytes) {
    throw Damage("part of the history is missing");
  }
}

ThreadState ProcessReader::ReadThread(uint32_t number, bool alive, uint64_t last_calls) {
  const File file(folder_ + "/" + format::kThreadPrefix + std::to_string(number));
  ThreadState thread{file.Read<format::ThreadHeader>(0), {}, {}, {}, {}, {}};
  const format::ThreadHeader& header = thread.header;
  if (header.counters > format::kMaxCounters || header.channels > format::kMaxChannels)
    file.Reject("has an impossible header");

  thread.last_calls = ReadLastCalls(file, header.calls, last_calls);
  if (header.poll_counter != 0) {
    // A poll's place among the recent calls is given back when it finds nothing.
    const bool inside = !thread.last_calls.empty() && thread.last_calls.back().end == 0;
    thread.poll = inside ? thread.last_calls.back() : ReadLastCalls(file, header.calls + 1, 1).back();
  }
  const auto later = file.Read<format::ThreadHeader>(0);
  if (later.calls == header.calls && later.current_counter == header.current_counter &&
      !thread.last_calls.empty() && thread.last_calls.back().end == 0) {
    thread.current = thread.last_calls.back();
  }
  thread.channels = ReadChannels(number, header.channels);
  thread.counters = file.ReadArray<format::Counter>(sizeof(format::ThreadFile), header.counters);

  // Recent buffers are overwritten within microseconds, so they are taken only from a thread at rest.
  std::optional<RecentProgress>& progress = recent_progress_[number];
  const RecentProgress before = progress.value_or(RecentProgress{header.captures, 0});
  progress = {header.captures, before.taken};
  if (header.captures == before.taken || (alive && header.captures != before.seen)) return thread;
  const auto ring = file.ReadArray<format::RecentCapture>(offsetof(format::ThreadFile, recent_captures),
                                                          format::kRecentCaptures);
  if (file.Read<format::ThreadHeader>(0).captures != header.captures) return thread;
  // The oldest slot is the one that the thread writes next.
  std::vector<format::RecentCapture> recent(std::min<uint64_t>(header.captures, format::kRecentCaptures - 1));
  const uint64_t first = header.captures - recent.size() + 1;
  for (size_t index = 0; index < recent.size(); ++index) recent[index] = ring[(first + index) % ring.size()];
  IndexCaptures();
  captures_.SetRecent(number, first, recent);
  call_numbers_.SetThreadEnd(number, ReadThreadEnd(file, number, thread, recent));
  progress->taken = header.captures;
  return thread;
}

std::vector<format::Channel> ProcessReader::ReadChannels(uint32_t thread, uint32_t count) const {
  if (count == 0) return {};
  return File(folder_ + "/" + format::kChannelsPrefix + std::to_string(thread))
      .ReadArray<format::Channel>(0, count);
}

void ProcessReader::ReadRequests(ProcessState& state) const {
  if (state.header.request_slots == 0) return;
  const File file(folder_ + "/" + format::kRequestsFile);
  const auto slots = file.ReadArray<format::ListedRequest>(0, state.header.request_slots);
  // A slot that differs between two reads was being rewritten.
  const auto again = file.ReadArray<format::ListedRequest>(0, state.header.request_slots);
  for (size_t index = 0; index < slots.size(); ++index) {
    if (slots[index].start.site != 0 && memcmp(&slots[index], &again[index], sizeof again[index]) == 0) {
      state.requests.push_back(slots[index]);
    }
  }
}

void ProcessReader::ReadMetadata(ProcessState& state) {
  Journal metadata(folder_, kMetadata);
  const uint64_t written = metadata.Written();
  if (written < metadata_read_ || written > kMaxMetadataBytes)
    throw Damage("the metadata has an impossible length");
  std::vector<uint8_t> bytes(written - metadata_read_);
  metadata.Read({0, written}, metadata_read_, bytes.data(), bytes.size());
  state.new_metadata = std::move(bytes);
  metadata_read_ = written;
}

void ProcessReader::SetWatched(uint32_t site, bool watched) const {
  const File file(folder_ + "/" + format::kStateFile, true);
  const uint8_t flag = watched ? 1 : 0;
  if (site >= format::kMaxSites) return;
  if (file.IsLocked()) return file.Write(offsetof(format::StateFile, watched) + site, &flag, 1);
  if (file.Read<format::ProcessHeader>(0).relay.origin != format::Origin::kLiveCopy) return;
  const std::filesystem::path folder = folder_;
  const std::string line =
      folder.filename().string() + " " + std::to_string(site) + (watched ? " 1\n" : " 0\n");
  const launch::Descriptor requests(
      open((folder.parent_path().parent_path() / format::kWatchRequestsFile).c_str(),
           O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600));
  launch::Checked(static_cast<int>(write(requests.Get(), line.data(), line.size())),
                  format::kWatchRequestsFile);
}

}  // namespace rankscope::reader
