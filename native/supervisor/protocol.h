#pragma once

#include <sys/wait.h>

#include <string_view>

// How the addon talks to the supervisor:
//
//   rankscope-supervisor terminal|inherit DIRECTORY COMMAND...
//
// The host sends single bytes: kStop, or the number of a signal for the command. The supervisor answers
// with lines:
//
//   started | failed ERRNO
//     Whether the command could be run.
//   killed SIGNAL UNIX_MILLISECONDS
//     A signal that the host did not ask for ended the command, or was sent to every process.
//   orphans PID...
//     The latest processes to end after their parents.
//   ended EXIT_CODE LEFT_RUNNING
//     The last line. The supervisor exits with the same code.

namespace rankscope::supervisor {

constexpr int kControlFd = 3;
constexpr int kLockFd = 4;
constexpr int kFirstFreeFd = 5;

constexpr unsigned char kStop = 0;
constexpr int kSignalExitBase = 128;

// As a shell reports it.
inline int ExitCodeOf(int status) {
  return WIFSIGNALED(status) ? kSignalExitBase + WTERMSIG(status) : WEXITSTATUS(status);
}

constexpr std::string_view kTerminalMode = "terminal";
constexpr std::string_view kInheritMode = "inherit";

// The job's variables travel under this prefix, so that its LD_PRELOAD does not load into the supervisor.
constexpr std::string_view kVariablePrefix = "JOB_";

}  // namespace rankscope::supervisor
