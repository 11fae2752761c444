#include "probe/core/crash.h"

#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include <climits>
#include <csetjmp>
#include <csignal>
#include <ctime>

#include "probe/core/code.h"
#include "probe/core/node.h"
#include "probe/core/thread.h"

namespace rankscope::probe {
namespace {

constexpr int kMaxFrames = 64;
constexpr size_t kRoomForFrame = PATH_MAX + 256;
constexpr size_t kStackForWalk = 12 << 10;
constexpr const char* kCauses[] = {"signal", "abort", "mpi-error", "exit"};

// Static, since a handler may have little stack. Whoever sets `busy` owns it.
RANKSCOPE_RESET_AT_FORK struct {
  bool busy;
  CrashCause cause;
  const Thread* thread;
  uint64_t calls;
  uintptr_t innermost;  // Frames are skipped up to this address.
  int depth;
  uintptr_t frames[kMaxFrames];
  sigjmp_buf escape;
} note;

__thread bool walking;

_Unwind_Reason_Code CollectFrame(_Unwind_Context* context, void* /*unused*/) {
  int interrupted = 0;
  const uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
  if (note.innermost != 0) {
    if (address == note.innermost) note.innermost = 0;
  } else if (address != 0) {
    // All are stored as return addresses, which lie just past their instruction.
    note.frames[note.depth++] = address + interrupted;
  }
  return note.depth == kMaxFrames ? _URC_END_OF_STACK : _URC_NO_REASON;
}

bool HasStackToWalk() {
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  const auto left = reinterpret_cast<uintptr_t>(&stack) - reinterpret_cast<uintptr_t>(stack.ss_sp);
  return (stack.ss_flags & SS_ONSTACK) == 0 || left >= kStackForWalk;
}

// Another thread that faults meanwhile returns to its fault, and meets the real handler a moment later.
void EscapeFromWalk(int /*signal*/) {
  if (walking) siglongjmp(note.escape, 1);  // NOLINT(cert-err52-cpp)
}

// The stack may be damaged, and a second fault must not take the place of the first.
void WalkStack(uintptr_t fault) {
  note.innermost = fault;
  if (fault != 0) note.frames[note.depth++] = fault + 1;
  static struct sigaction guard;
  static struct sigaction action;
  static sigset_t mask;
  guard.sa_handler = EscapeFromWalk;
  guard.sa_flags = SA_ONSTACK;
  sigaddset(&guard.sa_mask, SIGSEGV);
  sigaction(SIGSEGV, &guard, &action);
  pthread_sigmask(SIG_UNBLOCK, &guard.sa_mask, &mask);
  if (sigsetjmp(note.escape, 0) == 0) {  // NOLINT(cert-err52-cpp)
    walking = true;
    _Unwind_Backtrace(CollectFrame, nullptr);
  }
  walking = false;
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  sigaction(SIGSEGV, &action, nullptr);
}

uint64_t CallsOf(const Thread* thread) { return thread == nullptr ? 0 : thread->file->header.calls; }

// A handler or an error often ends the process by a second way, such as abort() or MPI_Abort.
bool FollowsFromNotedCrash(CrashCause cause, int code) {
  if (process.state->header.crash_size == 0) return false;
  const uint64_t calls_since = CallsOf(note.thread) - note.calls;
  // A thread that faults again has recovered from its first fault.
  const bool faults_again =
      cause == CrashCause::kSignal && code != SIGABRT && note.cause == cause && note.thread == this_thread;
  if (faults_again) return false;
  return calls_since <= (cause == CrashCause::kAbort ? 1 : 0);
}

void Write(CrashCause cause, int code) {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  MetadataRecord metadata("crash", process.state->crash, sizeof process.state->crash);
  metadata.Text("cause", kCauses[static_cast<int>(cause)]).Number("code", code);
  metadata.Number("unixMicroseconds", now.tv_sec * 1'000'000 + now.tv_nsec / 1000);
  metadata.Number("threadId", syscall(SYS_gettid)).Number("calls", static_cast<int64_t>(note.calls));
  metadata.BeginList("frames");
  for (int index = 0; index < note.depth && metadata.room() > kRoomForFrame; ++index) {
    AddCodeAddress(metadata, nullptr, note.frames[index]);
  }
  StoreRelease(process.state->header.crash_size, metadata.EndList().Finish());
}

}  // namespace

void NoteCrash(CrashCause cause, int code, uintptr_t fault) {
  if (!IsRecording() || __atomic_exchange_n(&note.busy, true, __ATOMIC_ACQUIRE)) return;
  if (FollowsFromNotedCrash(cause, code)) {
    note.calls = CallsOf(note.thread);
  } else {
    ForgetCrash();
    note.cause = cause;
    note.thread = this_thread;
    note.calls = CallsOf(note.thread);
    note.depth = 0;
    if (HasStackToWalk()) WalkStack(fault);
    Write(cause, code);
    DeliverCrashNote();
  }
  StoreRelease(note.busy, false);
}

void ForgetCrash() {
  if (IsRecording()) StoreRelease(process.state->header.crash_size, 0);
}

}  // namespace rankscope::probe
