#pragma once

#include <sys/resource.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

// The signal state and limits that a command inherits from its shell, which Node changes or needs changed.
// The `rankscope` program saves them in the environment before Node runs, and the supervisor restores them
// for the job.
namespace rankscope::inheritance {

// Hexadecimal numbers: the sets of ignored and of blocked signals, then the soft limit of each resource.
constexpr const char* kVariable = "_RANKSCOPE_INHERITED";
constexpr std::array kResources{RLIMIT_AS,     RLIMIT_DATA,  RLIMIT_STACK,
                                RLIMIT_NOFILE, RLIMIT_FSIZE, RLIMIT_CPU};

constexpr const char* kArenasVariable = "MALLOC_ARENA_MAX";
// The user's own MALLOC_ARENA_MAX, if the host runs with another. Empty means that it was unset.
constexpr const char* kOwnArenasVariable = "_RANKSCOPE_MALLOC_ARENA_MAX";

// Node is sure to start with at least this much address space.
constexpr rlim_t kSufficientAddressSpace = rlim_t{2} << 30;
// Names the Node to run, in place of the one on PATH.
constexpr const char* kNodeVariable = "_RANKSCOPE_NODE";

constexpr uint64_t BitOf(int signal) { return uint64_t{1} << (signal - 1); }

inline void Save() {
  uint64_t ignored = 0;
  uint64_t blocked = 0;
  sigset_t mask;
  sigprocmask(SIG_SETMASK, nullptr, &mask);
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN) ignored |= BitOf(signal);
    if (sigismember(&mask, signal) == 1) blocked |= BitOf(signal);
  }
  std::string text;
  const auto add = [&text](uint64_t number) {
    char digits[24];
    (void)snprintf(digits, sizeof digits, "%lx ", number);
    text += digits;
  };
  add(ignored);
  add(blocked);
  for (const auto resource : kResources) {
    rlimit limit{};
    getrlimit(resource, &limit);
    add(limit.rlim_cur);
  }
  setenv(kVariable, text.c_str(), 1);
}

// If nothing was saved, or `signals` is false, no signal is blocked and their dispositions stay as they are.
inline void Restore(bool signals) {
  sigset_t mask;
  sigemptyset(&mask);
  if (char* rest = getenv(kVariable)) {
    const auto next = [&rest] { return strtoull(rest, &rest, 16); };
    const uint64_t ignored = next();
    const uint64_t blocked = next();
    for (int signal = 1; signals && signal < NSIG; ++signal) {
      if ((ignored & BitOf(signal)) != 0) (void)::signal(signal, SIG_IGN);
      if ((blocked & BitOf(signal)) != 0) sigaddset(&mask, signal);
    }
    for (const auto resource : kResources) {
      rlimit limit{};
      getrlimit(resource, &limit);
      limit.rlim_cur = next();
      setrlimit(resource, &limit);
    }
    unsetenv(kVariable);
  }
  if (const char* arenas = getenv(kOwnArenasVariable)) {
    *arenas == '\0' ? unsetenv(kArenasVariable) : setenv(kArenasVariable, arenas, 1);
    unsetenv(kOwnArenasVariable);
  }
  sigprocmask(SIG_SETMASK, &mask, nullptr);
}

// Whether the user's command would have begun with this signal ignored or blocked.
inline bool WasIgnoredOrBlocked(int signal) {
  char* rest = getenv(kVariable);
  if (rest == nullptr) return false;
  const uint64_t ignored = strtoull(rest, &rest, 16);
  return ((ignored | strtoull(rest, &rest, 16)) & BitOf(signal)) != 0;
}

}  // namespace rankscope::inheritance
