#pragma once

#include <string_view>

// How the addon talks to the supervisor:
//
//   rankscope-supervisor terminal|inherit DIRECTORY COMMAND...
//
// The host sends single bytes: kStop, or the number of a signal for the command. The supervisor answers
// with lines: "started" or "failed ERRNO", and at last "ended EXIT_CODE LEFT_BEHIND".
namespace rankscope::supervisor {

constexpr int kControlFd = 3;
constexpr int kLockFd = 4;
constexpr int kFirstFreeFd = 5;

constexpr unsigned char kStop = 0;

constexpr std::string_view kTerminalMode = "terminal";
constexpr std::string_view kInheritMode = "inherit";

// The job's variables travel under this prefix, so that its LD_PRELOAD does not load into the supervisor.
constexpr std::string_view kVariablePrefix = "JOB_";

}  // namespace rankscope::supervisor
