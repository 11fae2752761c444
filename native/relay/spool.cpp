#include "relay/spool.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include <array>
#include <fstream>
#include <sstream>
#include <tuple>

#include "format/settings.h"

namespace rankscope::relay {
namespace {

namespace fs = std::filesystem;

Descriptor OpenFolder(const fs::path& folder) {
  return Descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

// Never waits, since the holder may be a rank that a debugger has stopped.
bool WhileLocked(const Descriptor& folder, const std::function<bool()>& work) {
  if (flock(folder.Get(), LOCK_EX | LOCK_NB) != 0) return false;
  const bool result = work();
  flock(folder.Get(), LOCK_UN);
  return result;
}

bool Remove(const fs::path& folder) {
  std::error_code ignored;
  fs::remove_all(folder, ignored);
  return true;
}

Descriptor OpenLedger(const Descriptor& spool) {
  return Descriptor(openat(spool.Get(), format::kBudgetFile, O_RDWR | O_CREAT | O_CLOEXEC, 0600));
}

format::Ledger ReadLedger(const Descriptor& file) {
  format::Ledger ledger{};
  return pread(file.Get(), &ledger, sizeof ledger, 0) == sizeof ledger ? ledger : format::Ledger{};
}

bool IsInUse(const fs::path& spool) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(spool / format::kProcessesFolder, ignored)) {
    if (reader::File(entry.path() / format::kStateFile).IsLocked()) return true;
  }
  return reader::File(spool / format::kRelayLockFile).IsLocked();
}

}  // namespace

// inotify instances are limited. Without one, the relay only notices changes later.
Spool::Spool(fs::path folder)
    : folder_(std::move(folder)),
      folder_fd_(OpenFolder(folder_)),
      changes_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  Checked(fchdir(folder_fd_.Get()), "chdir");
  inotify_add_watch(changes_.Get(), format::kRelayLockFile, IN_CLOSE_WRITE);
}

uint64_t Spool::Id() const {
  struct stat status {};
  Checked(fstat(folder_fd_.Get(), &status), "stat");
  return std::hash<std::string>()(folder_) ^ status.st_dev << 40 ^ status.st_ino;
}

void Spool::Discover() {
  WhileLocked(folder_fd_, [this] {
    ListProcesses();
    return true;
  });
}

void Spool::ListProcesses() {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder_ / format::kProcessesFolder, ignored)) {
    if (!processes_.try_emplace(entry.path().filename(), entry.path()).second) continue;
    // When the process ends, the file that it has mapped is closed, which wakes the relay.
    inotify_add_watch(changes_.Get(), (entry.path() / format::kStateFile).c_str(), IN_CLOSE_WRITE);
  }
}

bool Spool::HasLivingProcess() const {
  for (const auto& [name, process] : processes_) {
    if (process.IsAlive()) return true;
  }
  return false;
}

bool Spool::RemoveIf(const std::function<bool()>& unneeded) {
  return WhileLocked(folder_fd_, [&] {
    ListProcesses();
    return unneeded() && Remove(folder_);
  });
}

void Spool::Sleep(int milliseconds, int also) const {
  std::array<pollfd, 2> sources{{{changes_.Get(), POLLIN, 0}, {also, POLLIN, 0}}};
  // The kernel tells of a closed file a moment before it frees the lock.
  if (poll(sources.data(), sources.size(), milliseconds) > 0) poll(nullptr, 0, 1);
  std::array<char, 4096> events{};
  while (read(changes_.Get(), events.data(), events.size()) > 0) continue;
}

void Spool::Store(const std::string& name, std::string_view bytes) const {
  if (name != format::kWatchRequestsFile) {
    std::ofstream(folder_ / "incoming") << bytes;
    std::error_code ignored;
    return fs::rename(folder_ / "incoming", folder_ / fs::path(name).filename(), ignored);
  }
  std::map<std::pair<std::string, uint32_t>, bool> latest;
  std::istringstream lines{std::string(bytes)};
  std::pair<std::string, uint32_t> site;
  for (bool watched = false; lines >> site.first >> site.second >> watched;) latest[site] = watched;
  for (const auto& [place, watched] : latest) {
    const auto process = processes_.find(place.first);
    if (process != processes_.end()) process->second.SetWatched(place.second, watched);
  }
}

format::Usage Spool::Usage() const { return ReadLedger(OpenLedger(folder_fd_)).used; }

void Spool::NoteHostUsage(std::string_view host_usage, const format::Usage& sent) const {
  format::Usage host{};
  std::istringstream(std::string(host_usage)) >> host.all >> host.metadata;
  const Descriptor file = OpenLedger(folder_fd_);
  format::Ledger ledger = ReadLedger(file);
  // The figure never decreases, since the difference is too small while claimed bytes are still in transit.
  ledger.elsewhere.all = std::max(ledger.elsewhere.all, host.all - std::min(host.all, sent.all));
  ledger.elsewhere.metadata =
      std::max(ledger.elsewhere.metadata, host.metadata - std::min(host.metadata, sent.metadata));
  ledger.has_host_usage = 1;
  constexpr size_t kStart = offsetof(format::Ledger, elsewhere);
  // On a full disk the processes stop recording by themselves.
  std::ignore = pwrite(file.Get(), reinterpret_cast<char*>(&ledger) + kStart, sizeof ledger - kStart, kStart);
}

void RemoveAbandonedSpools(const fs::path& spool) {
  const std::string of_this_job = format::kSpoolPrefix + std::string(Setting("RANKSCOPE_JOB"));
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(spool.parent_path(), ignored)) {
    const std::string name = entry.path().filename();
    // Locks may not reach across nodes that share the folder.
    const bool of_this_node = name.find("-" + NodeName() + "-") != std::string::npos;
    if (name.rfind(format::kSpoolPrefix, 0) != 0 || name.rfind(of_this_job, 0) == 0 || !of_this_node)
      continue;
    const Descriptor folder = OpenFolder(entry.path());
    struct stat status {};
    if (fstat(folder.Get(), &status) != 0 || status.st_uid != geteuid()) continue;
    WhileLocked(folder, [&] { return !IsInUse(entry.path()) && Remove(entry.path()); });
  }
}

}  // namespace rankscope::relay
