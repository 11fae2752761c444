// The probe's handlers for fatal signals. Each notes the crash, then does what would have happened without
// it.

#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "probe/core/code.h"
#include "probe/core/crash.h"
#include "probe/core/debugger.h"
#include "probe/core/thread.h"

namespace rankscope::probe {
namespace {

using Handler = void (*)(int, siginfo_t*, void*);

constexpr int kSignals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
constexpr size_t kSignalStackBytes = 1 << 20;  // The program's own handlers run on it too.
// These run-times fault all the time, by design, and call abort() for a real crash.
constexpr const char* kFaultingRunTimes[] = {"/libjvm.", "/libjulia", "/libcoreclr.", "/libmono"};

// A handler of the program may pass the signal on to the one that it replaced, which may be the probe's. So
// each time that the probe installs a handler it uses a new function, which has its own successor.
constexpr int kGenerations = 4;
struct sigaction successors[kGenerations][NSIG];
int generations_used[NSIG];
// While a successor runs, where its caller's frame is.
__thread uintptr_t outer_frame;

void Handle(int generation, int signal, siginfo_t* info, void* context);

template <int kGeneration>
void HandleAs(int signal, siginfo_t* info, void* context) {
  Handle(kGeneration, signal, info, context);
}

constexpr Handler kHandlers[kGenerations] = {HandleAs<0>, HandleAs<1>, HandleAs<2>, HandleAs<3>};

struct sigaction ActionFor(int signal) {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  return action;
}

bool IsOurs(const struct sigaction& action) {
  for (const Handler handler : kHandlers) {
    if (action.sa_sigaction == handler) return true;
  }
  return false;
}

bool IsReadable(uintptr_t address) { return IsPageReadable(address & ~(Thread::kPageSize - 1)); }

void NoteSignal(int signal, ucontext_t& context) {
  auto& instruction_pointer = arch::InstructionPointer(context);
  // A program that passes a signal on with one argument leaves anything in the other two.
  if (!IsReadable(reinterpret_cast<uintptr_t>(&instruction_pointer)))
    return NoteCrash(CrashCause::kSignal, signal);
  const auto instruction = instruction_pointer;
  const auto stack = arch::StackPointer(context);
  if (IsReadable(instruction) || !IsReadable(stack))
    return NoteCrash(CrashCause::kSignal, signal, instruction);
  // A call through a bad pointer. The unwinder is shown the moment before it.
  instruction_pointer = static_cast<arch::Register>(arch::UndoCall(context) - 1);
  NoteCrash(CrashCause::kSignal, signal, instruction_pointer);
  instruction_pointer = instruction;
  arch::StackPointer(context) = stack;
}

// Raises the signal again unchanged, so that the exit status and a core dump are those of the fault.
void Die(int signal, siginfo_t* info) {
  (void)::signal(signal, SIG_DFL);
  if (syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), signal, info) != 0) (void)raise(signal);
}

void Handle(int generation, int signal, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  const auto frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  // Comparing frames, unlike a flag, recovers when a successor leaves by longjmp.
  const bool passed_on = frame < outer_frame;
  if (!passed_on) NoteSignal(signal, *static_cast<ucontext_t*>(context));
  errno = saved_errno;

  const struct sigaction& successor = successors[generation][signal];
  if (successor.sa_handler == SIG_DFL) {
    if (passed_on && process.state->header.crash_size == 0) NoteCrash(CrashCause::kSignal, signal);
    return Die(signal, info);
  }
  if (!passed_on) outer_frame = frame;
  successor.sa_sigaction(signal, info, context);
  if (passed_on) return;
  outer_frame = 0;
  // A handler that returns and stays in place has repaired the fault.
  if (signal != SIGABRT && ActionFor(signal).sa_sigaction == kHandlers[generation]) ForgetCrash();
}

bool FaultsByDesign(const struct sigaction& action) {
  const char* path = ModuleAt(reinterpret_cast<uintptr_t>(action.sa_sigaction)).path;
  for (const char* name : kFaultingRunTimes) {
    if (path != nullptr && strstr(path, name) != nullptr) return true;
  }
  return false;
}

// The generation that already leads to this handler, or else a new one; kGenerations when none is left.
int GenerationFor(int signal, const struct sigaction& successor) {
  int& used = generations_used[signal];
  for (int generation = 0; generation < used; ++generation) {
    if (successors[generation][signal].sa_handler == successor.sa_handler) return generation;
  }
  return used == kGenerations ? used : used++;
}

}  // namespace

void WatchForSignals() {
  WatchForTraps();
  for (const int signal : kSignals) {
    struct sigaction action = ActionFor(signal);
    if (IsOurs(action) || action.sa_handler == SIG_IGN || FaultsByDesign(action)) continue;
    static RANKSCOPE_RESET_AT_FORK Mutex mutex;
    const Lock lock(mutex);
    const int generation = GenerationFor(signal, action);
    if (generation == kGenerations) continue;
    successors[generation][signal] = action;
    action.sa_sigaction = kHandlers[generation];
    action.sa_flags |= SA_SIGINFO | SA_ONSTACK;
    sigaction(signal, &action, nullptr);
  }
}

void InstallSignalStack(void*& stack) {
  stack_t current{};
  if (sigaltstack(nullptr, &current) != 0 || (current.ss_flags & SS_DISABLE) == 0) return;
  if (stack == nullptr) {
    void* memory = mmap(nullptr, kSignalStackBytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) return;
    mprotect(memory, Thread::kPageSize, PROT_NONE);
    stack = memory;
  }
  const stack_t lent{stack, 0, kSignalStackBytes};
  sigaltstack(&lent, nullptr);
}

void RemoveSignalStack(const void* stack) {
  stack_t current{};
  if (sigaltstack(nullptr, &current) != 0 || current.ss_sp != stack) return;
  const stack_t none{nullptr, SS_DISABLE, 0};
  sigaltstack(&none, nullptr);
}

}  // namespace rankscope::probe
