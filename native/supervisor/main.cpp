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
#include <string>

#include "supervisor/command.h"
#include "supervisor/descendants.h"
#include "supervisor/protocol.h"

namespace rankscope::supervisor {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

// For an MPI daemon or a tee to finish after the command has.
constexpr milliseconds kTimeToFollow{2000};
// For a launcher to remove its shared memory and end its remote ranks.
constexpr milliseconds kTimeToCleanUp{3000};
constexpr milliseconds kKillInterval{50};
constexpr int kSignalExitBase = 128;

void Tell(const std::string& message) {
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

  void Run() {
    while (command_ != 0 && !stopping_) AwaitEvent(-1);
    AwaitUntil(kTimeToFollow, [this] { return stopping_ || !has_children_; });
    const size_t left_behind = stopping_ || !has_children_ ? 0 : Descendants().size();
    EndDescendants();
    Tell("ended " + std::to_string(exit_code_) + " " + std::to_string(left_behind));
  }

 private:
  void EndDescendants() {
    const auto all_gone = [this] { return !has_children_; };
    if (all_gone()) return;
    SignalDescendants(SIGTERM);
    SignalDescendants(SIGCONT);
    AwaitUntil(kTimeToCleanUp, all_gone);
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
    std::array<pollfd, 2> sources{{{signals_, POLLIN, 0}, {stopping_ ? -1 : kControlFd, POLLIN, 0}}};
    poll(sources.data(), sources.size(), timeout_milliseconds);
    if (sources[0].revents != 0) ReadSignal();
    if (sources[1].revents != 0) ReadRequest();
    Reap();
  }

  // Others, such as a batch system's SIGUSR1 to every process, are meant for the job alone.
  void ReadSignal() {
    signalfd_siginfo signal{};
    if (read(signals_, &signal, sizeof signal) > 0 && signal.ssi_signo == SIGTERM) stopping_ = true;
  }

  // The end of the stream means that the host has died.
  void ReadRequest() {
    unsigned char request = kStop;
    if (read(kControlFd, &request, 1) != 1 || request == kStop) {
      stopping_ = true;
    } else if (command_ != 0) {
      kill(command_, request);
    }
  }

  void Reap() {
    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
      if (pid != command_) continue;
      exit_code_ = WIFSIGNALED(status) ? kSignalExitBase + WTERMSIG(status) : WEXITSTATUS(status);
      command_ = 0;
    }
    has_children_ = pid == 0;
  }

  pid_t command_;  // Zero once it has ended.
  int signals_;
  int exit_code_ = kSignalExitBase + SIGKILL;
  bool has_children_ = true;
  bool stopping_ = false;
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
    Tell("failed " + std::to_string(errno));
    wait(nullptr);
    return EXIT_FAILURE;
  }
  Tell("started");
  Supervision(pid, signals).Run();
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace rankscope::supervisor

int main(int count, char** arguments) {
  namespace supervisor = rankscope::supervisor;
  if (count < 4) return EXIT_FAILURE;
  return supervisor::Supervise({arguments[1] == supervisor::kTerminalMode, arguments[2], arguments + 3});
}
