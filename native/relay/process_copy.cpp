#include "relay/process_copy.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "format/clock.h"
#include "format/message_totals.h"

namespace rankscope::relay {
namespace {

namespace fs = std::filesystem;
using format::CommandKind;
using format::ProcessHeader;
using format::RelayState;
using format::StateFile;

constexpr uint64_t kMaxMetadataBytesPerBatch = 4 << 20;
constexpr int64_t kLookInterval = 200 * kMillisecond;
// Long enough for the host to see that the polls have ceased.
constexpr int64_t kLookAfterPoll = 6000 * kMillisecond;
constexpr size_t kRelayState = offsetof(ProcessHeader, relay);

bool IsCopiedSeparately(const std::string& name) {
  for (const char* prefix :
       {format::kStateFile, format::kRequestsFile, format::kThreadPrefix, format::kChannelsPrefix,
        format::kMessagesPrefix, format::kMetadataPrefix, format::kHistoryPrefix}) {
    if (name.rfind(prefix, 0) == 0) return true;
  }
  return false;
}

std::string TextOf(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str() + '\0';
}

}  // namespace

ProcessCopy::ProcessCopy(const fs::path& folder)
    : folder_(folder), state_(folder / format::kStateFile, true), history_(folder) {}

bool ProcessCopy::IsAlive() const {
  return state_.IsLocked() && state_.Read<RelayState>(kRelayState).leaving == 0;
}

void ProcessCopy::Update(std::string& commands, uint64_t quota, const HostClock& clock) {
  Outbox outbox(commands, folder_.filename());
  try {
    Copy(outbox, quota, clock);
  } catch (const reader::Damage&) {
    // The copy stays as it was, and the host reports that the end of the record is missing.
    has_backlog_ = false;
    finished_ = !state_.IsLocked();
  }
}

void ProcessCopy::Copy(Outbox& outbox, uint64_t quota, const HostClock& clock) {
  // Checked first, so that everything read from a dead process is final.
  const bool alive = IsAlive();
  const uint32_t asked = state_.Read<RelayState>(kRelayState).asked;
  auto header = state_.Read<ProcessHeader>(0);
  if (header.magic != format::kMagic || header.threads > format::kMaxThreads ||
      header.crash_size > format::kCrashBytes)
    state_.Reject("has an impossible header");
  // The history is read first and published last, so that a copy's threads and metadata records are never
  // older than its history.
  const bool has_history = history_.Update(state_, quota, outbox);
  while (threads_.size() < header.threads) threads_.emplace_back(threads_.size());
  for (ThreadCopy& thread : threads_) thread.Read(folder_, !alive || asked != delivered_);
  std::string requests = ReadRequests(folder_, header.request_slots);

  const bool has_files = SendOtherFiles(outbox, quota);
  has_backlog_ = true;
  if (!SendMetadata(outbox)) return;
  for (ThreadCopy& thread : threads_) thread.Send(outbox);
  requests_.Update(std::move(requests), outbox);

  has_backlog_ = !has_history || !has_files;
  finished_ = !alive && !has_backlog_;
  // A process that began to exit during this batch waits for the next.
  if (!has_backlog_ && (finished_ || header.relay.leaving == 0)) delivered_ = asked;
  SendHeader(header, outbox, clock);
  if (alive) SendKernelThreads(header.pid, outbox, clock);
}

bool ProcessCopy::SendMetadata(Outbox& outbox) {
  reader::Journal metadata(folder_, reader::kMetadata);
  const uint64_t written = metadata.Written();
  if (written == metadata_sent_) return true;
  std::string bytes(std::min(written - metadata_sent_, kMaxMetadataBytesPerBatch), '\0');
  metadata.Read({0, written}, metadata_sent_, bytes.data(), bytes.size());
  outbox.Write(std::string(format::kMetadataPrefix) + "0", metadata_sent_, bytes);
  metadata_sent_ += bytes.size();
  if (metadata_sent_ < written) return false;
  outbox.Write(format::kStateFile, offsetof(ProcessHeader, metadata),
               format::BytesOf(format::JournalState{written, written}));
  return true;
}

// Sends the remaining files, such as copies of device memory. They only grow, and may be removed.
bool ProcessCopy::SendOtherFiles(Outbox& outbox, uint64_t quota) {
  std::map<std::string, uint64_t> sent;
  bool whole = true;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder_, ignored)) {
    const std::string name = entry.path().filename();
    if (IsCopiedSeparately(name)) continue;
    const reader::File file(entry.path());
    const auto known = other_files_sent_.extract(name);
    const uint64_t start = known ? known.mapped() : 0;
    const uint64_t unsent = std::max(start, file.Size()) - start;
    std::string bytes(std::min(quota, unsent), '\0');
    file.Read(start, bytes.data(), bytes.size());
    if (!bytes.empty()) outbox.Write(name, start, bytes);
    sent[name] = start + bytes.size();
    quota -= bytes.size();
    whole = whole && bytes.size() == unsent;
  }
  for (const auto& gone : std::exchange(other_files_sent_, sent))
    outbox.Add(CommandKind::kRemove, gone.first);
  return whole;
}

void ProcessCopy::SendHeader(ProcessHeader header, Outbox& outbox, const HostClock& clock) {
  if (header_.sent().empty()) outbox.Add(CommandKind::kTruncate, format::kStateFile, sizeof(StateFile));
  std::string crash(header.crash_size, '\0');
  state_.Read(offsetof(StateFile, crash), crash.data(), crash.size());
  if (std::exchange(crash_sent_, crash) != crash)
    outbox.Write(format::kStateFile, offsetof(StateFile, crash), crash);

  header.metadata = {metadata_sent_, metadata_sent_};
  header.history = {history_.position(), history_.position()};
  header.relay = {};
  header.relay.origin = finished_ ? format::Origin::kFinalCopy : format::Origin::kLiveCopy;
  header.relay.clock_offset = clock.OffsetAt(header.start_unix_nanoseconds);
  header.start_unix_nanoseconds += header.relay.clock_offset;
  header.seconds_per_tick *= clock.rate();
  header_.Update(std::string(format::BytesOf(header)), outbox, sizeof header.magic);
}

// Sends a thread sample, by which the host tells a blocked or polling process from one that is starved,
// stopped or out of reach.
void ProcessCopy::SendKernelThreads(pid_t pid, Outbox& outbox, const HostClock& clock) {
  const int64_t now = clock.Now();
  uint64_t calls = 0;
  bool in_call = false;
  bool at_rest = true;
  bool has_communicated = false;
  for (const ThreadCopy& thread : threads_) {
    calls += thread.header().calls;
    in_call = in_call || thread.header().current_counter != 0;
    at_rest = at_rest && thread.at_rest();
    has_communicated = has_communicated || thread.has_communicated();
    if (thread.has_polled()) polling_until_ = now + kLookAfterPoll;
  }
  if (has_communicated) polling_until_ = 0;
  if (!((in_call && at_rest) || now < polling_until_) || now < next_look_) return;
  next_look_ = now + kLookInterval;
  std::string text =
      std::to_string((now + clock.OffsetAt(now)) / kMillisecond) + '\0' + std::to_string(calls) + '\0';
  std::error_code ignored;
  for (const auto& task : fs::directory_iterator("/proc/" + std::to_string(pid) + "/task", ignored)) {
    text += TextOf(task.path() / "stat") + TextOf(task.path() / "syscall") + TextOf(task.path() / "io");
  }
  outbox.Add(CommandKind::kReplace, format::kKernelThreadsFile, 0, text);
}

void ProcessCopy::Acknowledge() const {
  if (!state_.IsLocked()) return;
  const int64_t now = Nanoseconds();
  state_.Write(kRelayState + offsetof(RelayState, answered_at), &now, sizeof now);
  // An exiting process may ask for delivery only after its last batch was built.
  const uint32_t delivered = finished_ ? UINT32_MAX : delivered_;
  state_.Write(kRelayState + offsetof(RelayState, delivered), &delivered, sizeof delivered);
}

void ProcessCopy::SetWatched(uint32_t site, bool watched) const {
  const uint8_t flag = watched ? 1 : 0;
  if (site < format::kMaxSites && state_.IsLocked())
    state_.Write(offsetof(StateFile, watched) + site, &flag, 1);
}

}  // namespace rankscope::relay
