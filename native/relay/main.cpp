// Copies one node's records to the host: rankscope-relay SPOOL. The probe of the node's first rank starts it,
// with every signal blocked, and it ends by itself after the last.

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>

#include "format/clock.h"
#include "relay/spool.h"
#include "relay/tunnels.h"
#include "relay/uplink.h"

namespace rankscope::relay {
namespace {

constexpr int kPauseMilliseconds = 100;
constexpr int kClockExchanges = 8;
constexpr uint64_t kMinQuota = 16 << 10;
constexpr uint64_t kMaxQuota = 8 << 20;
// The ranks' state travels with each sync batch, so on a slow link batches shrink to keep it fresh.
constexpr int64_t kMaxBatchTime = 300 * kMillisecond;

class Relay {
 public:
  explicit Relay(const char* folder) : spool_(folder), uplink_(spool_.Id()) {}

  void Run() {
    for (int count = 0; count < kClockExchanges; ++count) {
      if (!Deliver({0, 1, 1, 0, 0}, "")) return;
    }
    for (;;) {
      spool_.Discover();
      format::SyncBatch batch{};
      if (!SendSyncBatch(batch) || FinishBatch()) return;
      if (batch.backlog == 0) spool_.Sleep(kPauseMilliseconds, tunnels_.barrier());
    }
  }

 private:
  bool SendSyncBatch(format::SyncBatch& batch) {
    auto& processes = spool_.processes();
    const uint64_t share = std::max(kMinQuota, quota_ / std::max<size_t>(1, processes.size()));
    sent_ = spool_.Usage();
    std::string commands;
    for (auto& [name, process] : processes) {
      process.Update(commands, share, uplink_.clock());
      batch.backlog |= process.has_backlog() ? 1 : 0;
      batch.living |= !process.finished() && !process.has_backlog() ? 1 : 0;
    }
    const int64_t began = Nanoseconds();
    if (!Deliver(batch, commands)) return false;
    const int64_t duration = Nanoseconds() - began;
    if (duration > kMaxBatchTime) quota_ = std::max(kMinQuota, quota_ / 2);
    if (duration < kMaxBatchTime / 3 && batch.backlog != 0) quota_ = std::min(kMaxQuota, quota_ * 2);
    return true;
  }

  // Resends the batch until the host has it. Returns false if the relay has given up and removed the spool.
  bool Deliver(const format::SyncBatch& batch, const std::string& commands) {
    for (int64_t last_alive = Nanoseconds();; poll(nullptr, 0, kPauseMilliseconds)) {
      if (const auto reply = uplink_.Exchange(batch, commands)) {
        Execute(*reply);
        return true;
      }
      tunnels_.Poll();
      const auto has_timed_out = [&] {
        if (spool_.HasLivingProcess()) last_alive = Nanoseconds();
        return Nanoseconds() - last_alive >= uplink_.RetryTime() && !spool_.HasLivingProcess();
      };
      if (spool_.RemoveIf(has_timed_out)) return false;
    }
  }

  void Execute(const std::string& commands) {
    format::ForEachCommand(
        commands, [this](const format::Command& command, const std::string& name, std::string_view bytes) {
          if (command.kind == format::CommandKind::kRun) tunnels_.Run(command.number, bytes);
          if (command.kind != format::CommandKind::kReplace) return;
          if (name == format::kBudgetFile) return spool_.NoteHostUsage(bytes, sent_);
          spool_.Store(name, bytes);
        });
  }

  // Cleans up before acknowledging an exiting process, since a batch system kills the relay when the last one
  // exits. Returns whether the relay's work is done.
  bool FinishBatch() {
    auto& processes = spool_.processes();
    const auto is_finished = [](const auto& entry) { return entry.second.finished(); };
    tunnels_.Poll();
    const bool done = spool_.RemoveIf(
        [&] { return std::all_of(processes.begin(), processes.end(), is_finished) && !tunnels_.Poll(); });
    for (auto entry = processes.begin(); entry != processes.end();) {
      std::error_code ignored;
      if (is_finished(*entry)) std::filesystem::remove_all(entry->second.folder(), ignored);
      entry->second.Acknowledge();
      entry = is_finished(*entry) ? processes.erase(entry) : std::next(entry);
    }
    return done;
  }

  Spool spool_;
  Tunnels tunnels_;
  Uplink uplink_;
  format::Usage sent_{};
  uint64_t quota_ = 16 * kMinQuota;
};

// Resets what the relay inherits from its rank, which may be bound to one core that it needs for itself.
void ResetInheritedState() {
  cpu_set_t everywhere;
  memset(&everywhere, 0xff, sizeof everywhere);
  sched_setaffinity(0, sizeof everywhere, &everywhere);
  (void)signal(SIGCHLD, SIG_DFL);
  umask(0077);
  fcntl(format::kRelayLockFd, F_SETFD, FD_CLOEXEC);
}

}  // namespace
}  // namespace rankscope::relay

int main(int count, char** arguments) {
  namespace relay = rankscope::relay;
  if (count != 2) return EXIT_FAILURE;
  try {
    const std::string spool = std::filesystem::absolute(arguments[1]);
    relay::ResetInheritedState();
    relay::RemoveAbandonedSpools(spool);
    relay::Relay(spool.c_str()).Run();
    return EXIT_SUCCESS;
  } catch (const std::exception&) {
    // The relay has no standard error to report on. The host shows the node as silent.
    return EXIT_FAILURE;
  }
}
