#include "probe/mpi/confined_fork.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "probe/core/files.h"
#include "probe/core/process.h"

namespace rankscope::probe::mpi {
namespace {

constexpr unsigned kSeconds = 2;
// Not 0, so that a call of exit(0) inside the work is not mistaken for success.
constexpr int kFinishedCode = 113;

void ProtectIfShared(const char* line, const void* output) {
  char* rest = nullptr;
  const uintptr_t start = strtoull(line, &rest, 16);
  const uintptr_t end = strtoull(rest + 1, &rest, 16);
  const bool writes_through = strncmp(rest, " rw", 3) == 0 && rest[4] == 's';
  if (!writes_through || start == reinterpret_cast<uintptr_t>(output)) return;
  if (mprotect(reinterpret_cast<void*>(start), end - start, PROT_READ) != 0) _exit(1);
}

// Without stdio, whose locks another thread may have held at the fork.
bool ProtectSharedMemory(const void* output) {
  const int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
  char chunk[4096];
  char line[64] = {};
  size_t length = 0;
  ssize_t got = 0;
  while ((got = read(maps, chunk, sizeof chunk)) > 0) {
    for (const char* next = chunk; next != chunk + got; ++next) {
      if (*next == '\n') {
        ProtectIfShared(line, output);
        length = 0;
      } else if (length + 1 < sizeof line) {
        line[length++] = *next;
      }
    }
  }
  return got == 0;
}

bool Confine(const void* output) {
  process.recording = false;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The handlers are the program's and the library's, and must not run for a crash in this copy.
  for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  alarm(kSeconds);
  // Libraries abort a job by signalling their process group.
  if (setpgid(0, 0) != 0 || !ProtectSharedMemory(output)) return false;
  prctl(PR_SET_DUMPABLE, 0);
  CloseAllFiles();
  const rlimit nothing{0, 0};
  return setrlimit(RLIMIT_NOFILE, &nothing) == 0;
}

}  // namespace

ForkOutcome RunInConfinedFork(bool (*work)(const void* context), const void* context, const void* output) {
  // A clone with no flags is a fork whose end sends no signal.
  const auto child = static_cast<pid_t>(syscall(SYS_clone, 0, nullptr, nullptr, nullptr, 0));
  if (child == 0) _exit(Confine(output) && work(context) ? kFinishedCode : 1);
  if (child < 0) return ForkOutcome::kFailed;
  int status = 0;
  while (waitpid(child, &status, __WALL) < 0) {
    if (errno != EINTR) return ForkOutcome::kFailed;
  }
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) return ForkOutcome::kTimedOut;
  return WIFEXITED(status) && WEXITSTATUS(status) == kFinishedCode ? ForkOutcome::kSucceeded
                                                                   : ForkOutcome::kFailed;
}

}  // namespace rankscope::probe::mpi
