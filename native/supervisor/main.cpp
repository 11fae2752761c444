// Runs one job and outlives it, so that none of its processes is left when the host stops it or dies.

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <deque>
#include <optional>
#include <string>

#include "format/clock.h"
#include "supervisor/command.h"
#include "supervisor/descendants.h"
#include "supervisor/inheritance.h"
#include "supervisor/protocol.h"

namespace rankscope::supervisor {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

// Time for an MPI daemon or a tee to finish after the command has.
constexpr milliseconds kTimeForStragglers{2000};
// Time for a launcher to remove its shared memory and end its remote ranks.
constexpr milliseconds kTimeToCleanUp{3000};
constexpr milliseconds kKillInterval{50};
// A stop request this soon after a SIGTERM means only that the host got the same signal.
constexpr milliseconds kSameSignalWindow{2000};
constexpr size_t kMaxOrphans = 4096;

void SendToHost(const std::string& message) {
  const std::string line = message + "\n";
  send(kControlFd, line.data(), line.size(), MSG_NOSIGNAL);
}

// Returns how many processes the signal reached.
size_t SignalDescendants(int signal) {
  size_t reached = 0;
  for (const pid_t pid : Descendants()) reached += kill(pid, signal) == 0 ? 1 : 0;
  return reached;
}

class Supervision {
 public:
  Supervision(pid_t command, int signals) : command_(command), signals_(signals) {}

  // Returns the command's exit code.
  int Run() {
    while (command_ != 0 && !stopping_) AwaitEvent(-1);
    if (!stopping_) TakeForeground();
    AwaitUntil(kTimeForStragglers, [this] { return stopping_ || !has_children_; });
    // After a normal exit the remaining processes are left running, as a shell leaves them.
    if (stopping_ || killed_) EndDescendants();
    std::string orphans = "orphans";
    for (const pid_t pid : orphans_) orphans += " " + std::to_string(pid);
    SendToHost(orphans);
    SendToHost("ended " + std::to_string(exit_code_) + " " +
               std::to_string(has_children_ ? Descendants().size() : 0));
    return exit_code_;
  }

 private:
  void EndDescendants() {
    const auto all_gone = [this] { return !has_children_; };
    if (all_gone()) return;
    SignalDescendants(SIGTERM);
    SignalDescendants(SIGCONT);
    AwaitUntil(kTimeToCleanUp, all_gone);
    // After a batch system's SIGTERM the job gets all its time to checkpoint; the system sends SIGKILL
    // itself.
    while (terminated_at_ && !force_kill_ && command_ != 0) AwaitEvent(-1);
    // Repeated, since a process may fork between being listed and being killed.
    while (!all_gone() && SignalDescendants(SIGKILL) > 0) AwaitUntil(kKillInterval, all_gone);
  }

  template <class Condition>
  void AwaitUntil(milliseconds limit, Condition met) {
    const auto deadline = steady_clock::now() + limit;
    while (!met()) {
      const auto left = std::chrono::ceil<milliseconds>(deadline - steady_clock::now()).count();
      if (left <= 0) return;
      AwaitEvent(static_cast<int>(left));
    }
  }

  void AwaitEvent(int timeout_milliseconds) {
    std::array<pollfd, 2> sources{{{signals_, POLLIN, 0}, {host_gone_ ? -1 : kControlFd, POLLIN, 0}}};
    poll(sources.data(), sources.size(), timeout_milliseconds);
    if (sources[0].revents != 0) ReadSignal();
    if (sources[1].revents != 0) ReadRequest();
    Reap();
  }

  // Handles SIGTERM only. Other signals, such as a batch system's SIGUSR1 to every process, are meant for the
  // job.
  void ReadSignal() {
    signalfd_siginfo signal{};
    if (read(signals_, &signal, sizeof signal) <= 0 || signal.ssi_signo != SIGTERM) return;
    if (inheritance::WasIgnoredOrBlocked(SIGTERM) || terminated_at_) return;
    NoteKill(SIGTERM);
    terminated_at_ = steady_clock::now();
    stopping_ = true;
  }

  void NoteKill(int signal) {
    if (!killed_)
      SendToHost("killed " + std::to_string(signal) + " " +
                 std::to_string(Nanoseconds(CLOCK_REALTIME) / kMillisecond));
    killed_ = true;
  }

  // The end of the stream means that the host has died.
  void ReadRequest() {
    unsigned char request = kStop;
    host_gone_ = read(kControlFd, &request, 1) != 1;
    if (request == kStop) {
      stopping_ = true;
      force_kill_ |=
          host_gone_ || (terminated_at_ && steady_clock::now() > *terminated_at_ + kSameSignalWindow);
    } else if (command_ != 0) {
      kill(command_, request);
    }
  }

  void Reap() {
    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
      if (pid == command_) {
        exit_code_ = ExitCodeOf(status);
        command_ = 0;
        if (WIFSIGNALED(status) && !stopping_) NoteKill(WTERMSIG(status));
      } else if (!stopping_) {
        orphans_.push_back(pid);
        if (orphans_.size() > kMaxOrphans) orphans_.pop_front();
      }
    }
    has_children_ = pid == 0;
  }

  pid_t command_;  // Zero once it has ended.
  int signals_;
  int exit_code_ = kSignalExitBase + SIGKILL;
  bool has_children_ = true;
  bool stopping_ = false;
  bool killed_ = false;
  bool host_gone_ = false;
  std::optional<steady_clock::time_point> terminated_at_;
  bool force_kill_ = false;  // The host has asked again, or has died.
  std::deque<pid_t> orphans_;
};

int Supervise(const Command& command) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  const int signals = signalfd(-1, &all, SFD_CLOEXEC);
  // As a subreaper this process inherits every orphan of the job, so none escapes by daemonising.
  const bool ready = signals >= 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 &&
                     fcntl(kControlFd, F_SETFD, FD_CLOEXEC) == 0 && fcntl(kLockFd, F_SETFD, FD_CLOEXEC) == 0;
  const pid_t pid = ready ? Start(command) : -1;
  if (pid < 0) {
    SendToHost("failed " + std::to_string(errno));
    wait(nullptr);
    return EXIT_FAILURE;
  }
  SendToHost("started");
  return Supervision(pid, signals).Run();
}

}  // namespace
}  // namespace rankscope::supervisor

int main(int count, char** arguments) {
  namespace supervisor = rankscope::supervisor;
  if (count < 4) return EXIT_FAILURE;
  supervisor::UnprefixEnvironment();
  return supervisor::Supervise({arguments[1] == supervisor::kTerminalMode, arguments[2], arguments + 3});
}
