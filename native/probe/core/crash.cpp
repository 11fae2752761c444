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
#include "probe/core/python.h"
#include "probe/core/python_exceptions.h"
#include "probe/core/thread.h"

namespace rankscope::probe {
namespace {

constexpr int kMaxFrames = 64;
constexpr size_t kRoomForFrame = PATH_MAX + 256;
constexpr size_t kMaxTypeBytes = 200;
constexpr size_t kStackForWalk = 12 << 10;
constexpr const char* kCauses[] = {"signal", "abort", "mpi-error", "exit", "exception"};

// Static, since a handler may have little stack. Whoever sets `busy` owns it.
RANKSCOPE_RESET_AT_FORK struct {
  bool busy;
  bool is_final;  // Whatever follows is the interpreter's way out.
  CrashCause cause;
  const Thread* thread;
  uint64_t calls;
  uintptr_t innermost;  // Frames are skipped up to this address.
  bool skips_handlers;  // Only what a signal has interrupted is of interest.
  int depth;
  uintptr_t frames[kMaxFrames];
  python::Stack python;
  python::Source source;
  bool is_full;
  sigjmp_buf escape;
} note;

__thread bool walking;

_Unwind_Reason_Code CollectFrame(_Unwind_Context* context, void* /*unused*/) {
  int interrupted = 0;
  const uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
  if (note.innermost != 0) {
    if (address == note.innermost) note.innermost = 0;
  } else if (address != 0) {
    if (interrupted != 0 && note.skips_handlers) note.depth = 0;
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
  if (note.is_final) return true;
  const uint64_t calls_since = CallsOf(note.thread) - note.calls;
  // A thread that faults again has recovered from its first fault.
  const bool faults_again =
      cause == CrashCause::kSignal && code != SIGABRT && note.cause == cause && note.thread == this_thread;
  if (faults_again) return false;
  return calls_since <= (cause == CrashCause::kAbort ? 1 : 0);
}

void Begin(CrashCause cause) {
  StoreRelease(process.state->header.crash_size, 0);
  note.cause = cause;
  note.thread = this_thread;
  note.calls = CallsOf(note.thread);
  note.depth = note.python.depth = 0;
  note.is_full = false;
}

// No frame follows one that was left out.
bool HasRoom(const MetadataRecord& metadata, size_t bytes) {
  note.is_full = note.is_full || metadata.room() <= bytes;
  return !note.is_full;
}

void AddPythonFrame(MetadataRecord& metadata, const python::Frame& frame, int line = -1) {
  constexpr size_t kBytesOfEscape = 6;
  ReadPythonSource(frame, note.source);
  if (line >= 0) note.source.line = line;
  if (!HasRoom(metadata, kBytesOfEscape * (strlen(note.source.file) + strlen(note.source.function)) + 256))
    return;
  AddPythonSource(metadata.BeginObject(nullptr), note.source);
  metadata.EndObject();
}

void AddStack(MetadataRecord& metadata) {
  metadata.BeginList("frames");
  python::MergeFrames(
      Python(), note.python, note.depth, [](int index) { return note.frames[index]; },
      [&metadata](int index) {
        if (HasRoom(metadata, kRoomForFrame)) AddCodeAddress(metadata, nullptr, note.frames[index]);
      },
      [&metadata](const python::Frame& frame) { AddPythonFrame(metadata, frame); });
  metadata.EndList();
}

template <class AddRest>
void Write(int code, const timespec& time, AddRest add_rest) {
  MetadataRecord metadata("crash", process.state->crash, sizeof process.state->crash);
  metadata.Text("cause", kCauses[static_cast<int>(note.cause)]).Number("code", code);
  metadata.Number("unixMicroseconds", time.tv_sec * 1'000'000 + time.tv_nsec / 1000);
  metadata.Number("threadId", syscall(SYS_gettid)).Number("calls", static_cast<int64_t>(note.calls));
  add_rest(metadata);
  StoreRelease(process.state->header.crash_size, metadata.Finish());
}

}  // namespace

void NoteCrash(CrashCause cause, int code, uintptr_t fault) {
  if (!IsRecording() || __atomic_exchange_n(&note.busy, true, __ATOMIC_ACQUIRE)) return;
  if (FollowsFromNotedCrash(cause, code)) {
    note.calls = CallsOf(note.thread);
  } else {
    Begin(cause);
    note.skips_handlers = cause == CrashCause::kSignal && code == SIGTERM && fault == 0;
    if (HasStackToWalk()) {
      WalkStack(fault);
      ReadPythonStack(note.python);
    }
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    Write(code, now, AddStack);
    DeliverCrashNote();
  }
  StoreRelease(note.busy, false);
}

void NoteException(const Exception& exception) {
  if (!IsRecording() || __atomic_exchange_n(&note.busy, true, __ATOMIC_ACQUIRE)) return;
  Begin(CrashCause::kException);
  note.is_final = exception.ends_process;
  Write(1, exception.time, [&exception](MetadataRecord& metadata) {
    metadata.BeginObject("exception").Text("type", exception.type, strnlen(exception.type, kMaxTypeBytes));
    metadata.Text("text", exception.text).Flag("cut", exception.is_cut).EndObject();
    metadata.Flag("final", exception.ends_process).BeginList("frames");
    for (int index = 0; index < exception.depth; ++index)
      AddPythonFrame(metadata, exception.frames[index].frame, exception.frames[index].line);
    metadata.EndList();
  });
  DeliverCrashNote();
  StoreRelease(note.busy, false);
}

void ForgetCrash() {
  if (IsRecording() && !note.is_final) StoreRelease(process.state->header.crash_size, 0);
}

}  // namespace rankscope::probe
