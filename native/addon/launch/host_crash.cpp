#include "addon/launch/host_crash.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <string_view>
#include <tuple>

#include "format/clock.h"
#include "supervisor/inheritance.h"
#include "supervisor/protocol.h"

namespace rankscope::launch {
namespace {

constexpr int kExitTimeout = 124;
constexpr int kPauseMilliseconds = 50;
constexpr std::string_view kMessage =
    "rankscope: RankScope itself has failed, most likely at a limit on memory or processor time (see "
    "\"ulimit "
    "-a\"). The job is not affected, and the exit code is its own, but no summary follows, and "
    "\"--fail-on\" cannot pass.\n";

std::atomic<pid_t> supervisor_pid;
std::atomic<int> exit_code{-1};
std::atomic<bool> crashed;
int64_t deadline = INT64_MAX;
int success_code = 0;
char signal_stack[1 << 16];
sigset_t stopping;

void Reap(pid_t pid, int options) {
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(pid, &status, options)) == pid) exit_code = supervisor::ExitCodeOf(status);
}

void ExitUnlessKeyboard(int signal, siginfo_t* origin, void* /*context*/) {
  const bool is_key = origin->si_code == SI_KERNEL && signal != SIGHUP;
  if (!is_key) _exit(supervisor::kSignalExitBase + signal);
}

// Handles a fatal signal by waiting, since the supervisor stops the job if the host exits first.
void AwaitJob(int fatal_signal) {
  if (supervisor_pid == 0) {
    (void)signal(fatal_signal, SIG_DFL);
    (void)raise(fatal_signal);
    return;
  }
  if (!crashed.exchange(true)) std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  // Node's own listeners may never run again.
  struct sigaction leave {};
  leave.sa_sigaction = ExitUnlessKeyboard;
  leave.sa_flags = SA_SIGINFO;
  for (int signal = 1; signal < NSIG; ++signal) {
    if (sigismember(&stopping, signal) == 1) sigaction(signal, &leave, nullptr);
  }
  for (; exit_code < 0; Reap(supervisor_pid, WNOHANG)) {
    if (Nanoseconds() >= deadline) _exit(kExitTimeout);
    poll(nullptr, 0, kPauseMilliseconds);
  }
  _exit(exit_code == 0 ? success_code : exit_code.load());
}

}  // namespace

void WaitForJobOnCrash(double timeout_seconds, int code_for_success) {
  success_code = code_for_success;
  if (timeout_seconds > 0) deadline = Nanoseconds() + static_cast<int64_t>(timeout_seconds * 1e9);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
    if (!inheritance::WasIgnoredOrBlocked(signal)) sigaddset(&stopping, signal);
  }
  const stack_t stack{signal_stack, 0, sizeof signal_stack};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_handler = AwaitJob;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : {SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGXCPU})
    sigaction(signal, &action, nullptr);
}

void NoteSupervisor(pid_t pid) { supervisor_pid = pid; }

void ReapSupervisor(pid_t pid) { Reap(pid, 0); }

void SetExitCodeOnCrash(int code) { exit_code = code; }

}  // namespace rankscope::launch
