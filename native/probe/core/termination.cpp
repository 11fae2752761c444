#include "probe/core/termination.h"

#include <dlfcn.h>
#include <poll.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <ctime>

#include "probe/core/crash.h"
#include "probe/core/process.h"

namespace rankscope::probe {
namespace {

// The longest that a note delays the end, as when the signal has interrupted the loader and its lock is held.
constexpr int kMaxDelayMilliseconds = 900;

// Not reset at a fork, so that a child just ends.
pid_t watched_pid;
bool is_noting;
__thread bool is_installing;

// The kernel's own layout. libc's `sigaction` would come back here through the preloaded library.
struct KernelAction {
  void* handler;
  uint64_t flags;
  void* restorer;
  uint64_t mask;
};

void* CurrentHandler() {
  KernelAction action{};
  syscall(SYS_rt_sigaction, SIGTERM, nullptr, &action, sizeof action.mask);
  return action.handler;
}

void RestoreDefault() {
  const KernelAction action{};
  syscall(SYS_rt_sigaction, SIGTERM, &action, nullptr, sizeof action.mask);
}

void End() {
  RestoreDefault();
  syscall(SYS_tgkill, getpid(), syscall(SYS_gettid), SIGTERM);
}

// By system calls, since the program's own timers are counted on their way through libc.
bool SignalAgainLater() {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGTERM;
  const itimerspec delay{{}, {0, kMaxDelayMilliseconds * 1'000'000L}};
  int timer = 0;
  return syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0 &&
         syscall(SYS_timer_settime, timer, 0, &delay, nullptr) == 0;
}

void NoteTermination(int /*signal*/, siginfo_t* info, void* context) {
  const pid_t pid = getpid();
  if (pid != watched_pid || !IsRecording() || info->si_code == SI_TIMER ||
      process.state->header.crash_size != 0)
    return End();
  if (syscall(SYS_gettid) != pid) {
    syscall(SYS_tgkill, pid, pid, SIGTERM);
    poll(nullptr, 0, kMaxDelayMilliseconds);
    return End();
  }
  // The launcher and the supervisor pass the signal on, so it may come again during the note.
  if (__atomic_exchange_n(&is_noting, true, __ATOMIC_RELAXED)) return;
  // If another handler has raised it again, the instruction that it first interrupted lies further out.
  const bool is_raised = info->si_code == SI_TKILL && info->si_pid == pid;
  const uintptr_t instruction = is_raised ? 0 : arch::InstructionPointer(*static_cast<ucontext_t*>(context));
  if (SignalAgainLater()) NoteCrash(CrashCause::kSignal, SIGTERM, instruction);
  End();
}

}  // namespace

void StartWatchingForTermination() {
  // SIGTERM does not end the first process of a container. ThreadSanitizer holds a handled signal back from a
  // rank that computes.
  const bool is_harmless = getpid() != 1 && dlsym(RTLD_DEFAULT, "__tsan_init") == nullptr;
  dlerror();
  if (watched_pid == 0 && is_harmless) watched_pid = getpid();
  WatchForTermination();
}

void WatchForTermination() {
  if (getpid() != watched_pid || is_installing || CurrentHandler() != nullptr) return;
  struct sigaction action {};
  struct sigaction before {};
  action.sa_sigaction = NoteTermination;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  is_installing = true;
  // Another thread may just have set a handler.
  if (sigaction(SIGTERM, &action, &before) == 0 && before.sa_handler != SIG_DFL)
    sigaction(SIGTERM, &before, nullptr);
  is_installing = false;
}

void StopWatchingForTermination() {
  if (CurrentHandler() == reinterpret_cast<void*>(NoteTermination)) RestoreDefault();
}

}  // namespace rankscope::probe
