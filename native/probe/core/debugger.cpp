#include "probe/core/debugger.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>

#include "format/settings.h"
#include "probe/core/code.h"
#include "probe/core/launcher.h"
#include "probe/core/node.h"
#include "probe/core/process.h"

namespace rankscope::probe {
namespace {

using arch::Instruction;
using arch::kBreakpoint;

constexpr int kDebugRegisterTrap = 4;  // TRAP_HWBKPT, which older C libraries lack.
constexpr size_t kHeadBytes = 1024;

sockaddr_un barrier{AF_UNIX, {}};
char hello[PATH_MAX + HOST_NAME_MAX + 64];
pid_t launched_pid;
char request_path[PATH_MAX];
struct sigaction program_on_trap;

// Reads a line that holds a pid. False at the end of the input.
bool AllowTracerFrom(int descriptor) {
  uint64_t tracer = 0;
  for (char next = 0; next != '\n';) {
    if (TEMP_FAILURE_RETRY(read(descriptor, &next, 1)) != 1) return false;
    if (next >= '0' && next <= '9') tracer = tracer * 10 + (next - '0');
  }
  // The bound keeps out PR_SET_PTRACER_ANY. Without Yama the call fails, and is not needed.
  if (tracer > 0 && tracer < INT_MAX) prctl(PR_SET_PTRACER, tracer, 0, 0, 0);
  return true;
}

void WaitAtStartBarrier() {
  const int channel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (IsOtherNode() ? ConnectToBarrierOfRelay(channel)
                    : TEMP_FAILURE_RETRY(connect(channel, reinterpret_cast<const sockaddr*>(&barrier),
                                                 sizeof barrier)) == 0) {
    send(channel, hello, strlen(hello), MSG_NOSIGNAL);
    while (AllowTracerFrom(channel)) send(channel, "\n", 1, MSG_NOSIGNAL);
  }
  close(channel);
}

bool WriteCode(const Instruction* address, Instruction instruction) {
  const int memory = open("/proc/self/mem", O_WRONLY | O_CLOEXEC);
  const bool written = pwrite(memory, &instruction, sizeof instruction, reinterpret_cast<off_t>(address)) > 0;
  close(memory);
  return written;
}

// A breakpoint is one instruction that differs from the file's. A longer change is a patch, such as MPI's of
// `munmap`.
void DropBreakpointsIn(const Instruction* code, const Instruction* original, size_t size) {
  for (size_t at = 1; at + 1 < size; ++at) {
    if (code[at] != kBreakpoint || original[at] == kBreakpoint) continue;
    if (code[at - 1] == original[at - 1] && code[at + 1] == original[at + 1])
      WriteCode(code + at, original[at]);
  }
}

int DropBreakpoints(dl_phdr_info* module, size_t /*size*/, void* /*data*/) {
  const int file =
      open(module->dlpi_name[0] == '\0' ? "/proc/self/exe" : module->dlpi_name, O_RDONLY | O_CLOEXEC);
  const auto size = static_cast<size_t>(lseek(file, 0, SEEK_END));
  void* mapping = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (mapping == MAP_FAILED) return 0;
  const auto* original = static_cast<const uint8_t*>(mapping);
  for (int index = 0; index < module->dlpi_phnum; ++index) {
    const auto& segment = module->dlpi_phdr[index];
    const auto* loaded = reinterpret_cast<const uint8_t*>(module->dlpi_addr + segment.p_vaddr);
    if (segment.p_type != PT_LOAD) continue;
    if (segment.p_offset + segment.p_filesz > size) break;
    // The start holds the build id, which tells a file that has been rebuilt since.
    if (segment.p_offset == 0 &&
        memcmp(loaded, original, std::min<size_t>(segment.p_filesz, kHeadBytes)) != 0)
      break;
    if ((segment.p_flags & PF_X) != 0)
      DropBreakpointsIn(reinterpret_cast<const Instruction*>(loaded),
                        reinterpret_cast<const Instruction*>(original + segment.p_offset),
                        segment.p_filesz / sizeof(Instruction));
  }
  munmap(mapping, size);
  return 0;
}

bool IsTraced() {
  constexpr char kField[] = "TracerPid:\t";
  char status[512] = {};
  const int file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
  const char* field = read(file, status, sizeof status - 1) > 0 ? strstr(status, kField) : nullptr;
  close(file);
  return field == nullptr || field[sizeof kField - 1] != '0';
}

// gdb intercepts SIGTRAP, so this handler sees one of gdb's traps only after gdb has died. The process
// removes the breakpoints left behind and, if the adapter launched it, waits for the next gdb.
void SurviveDebugger(int signal, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  auto& registers = *static_cast<ucontext_t*>(context);
  const auto breakpoint = arch::InstructionPointer(registers) - arch::kBytesPastBreakpoint;
  const bool is_breakpoint = info->si_code == arch::kBreakpointCode;
  // A data breakpoint, like a step, traps after its instruction.
  const bool is_step = info->si_code == TRAP_TRACE || info->si_code == kDebugRegisterTrap;
  if (is_breakpoint || is_step) dl_iterate_phdr(DropBreakpoints, nullptr);
  // A breakpoint that is still there is the program's own, and goes to the program's handler.
  if (is_step || (is_breakpoint && !arch::IsBreakpoint(*reinterpret_cast<const Instruction*>(breakpoint)))) {
    arch::StopSingleStepping(registers);
    if (is_breakpoint) arch::InstructionPointer(registers) = breakpoint;
    if (getpid() == launched_pid) WaitAtStartBarrier();
  } else {
    sigaction(signal, &program_on_trap, nullptr);
    program_on_trap = {};  // It may pass the signal back.
    // A breakpoint that the process has not passed traps again by itself.
    if (!is_breakpoint || arch::kBytesPastBreakpoint != 0) (void)raise(signal);
  }
  errno = saved_errno;
}

void AnswerDebugger(int /*signal*/, siginfo_t* /*info*/, void* /*context*/) {
  const int saved_errno = errno;
  const int request = open(request_path, O_RDONLY | O_CLOEXEC);
  if (request >= 0) {
    AllowTracerFrom(request);
    close(request);
  } else if (getpid() == launched_pid && !IsTraced()) {
    dl_iterate_phdr(DropBreakpoints, nullptr);
    WaitAtStartBarrier();
  }
  errno = saved_errno;
}

// A breakpoint that is hit while SIGTRAP is blocked would make the kernel drop its handler.
constexpr int kHandlerFlags = SA_SIGINFO | SA_RESTART | SA_NODEFER;

// Installs the SIGURG handler, unless the program uses that signal.
void AnswerUrgentSignal() {
  struct sigaction action {};
  if (sigaction(SIGURG, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
  action.sa_sigaction = AnswerDebugger;
  action.sa_flags = kHandlerFlags;
  sigaction(SIGURG, &action, nullptr);
}

void AwaitDebugger() {
  const char* path = Setting("RANKSCOPE_DEBUGGER");
  if (path == nullptr) return;
  const int saved_errno = errno;
  (void)snprintf(barrier.sun_path, sizeof barrier.sun_path, "%s", path);
  char host[HOST_NAME_MAX + 1] = {};
  gethostname(host, sizeof host - 1);
  const Launcher launcher = LauncherFromEnvironment();
  launched_pid = getpid();
  (void)snprintf(hello, sizeof hello, "%d %d %d %s %s\n", launched_pid, launcher.rank, launcher.size, host,
                 ExecutablePath());
  AnswerUrgentSignal();
  WatchForTraps();
  WaitAtStartBarrier();
  errno = saved_errno;
}

}  // namespace

// The loader calls an empty function after each change, for a debugger to break on.
QuietLoading::QuietLoading() {
  const auto* loader =
      launched_pid == 0 ? nullptr : static_cast<const r_debug*>(dlsym(RTLD_DEFAULT, "_r_debug"));
  auto* hook = loader == nullptr ? nullptr : reinterpret_cast<Instruction*>(loader->r_brk);
  if (hook != nullptr && *hook == kBreakpoint && WriteCode(hook, arch::kReturn)) hook_ = hook;
}

QuietLoading::~QuietLoading() {
  if (hook_ != nullptr && WriteCode(hook_, kBreakpoint)) reinterpret_cast<void (*)()>(hook_)();
}

void WatchForTraps() {
  struct sigaction action {};
  if (sigaction(SIGTRAP, nullptr, &action) != 0 || action.sa_sigaction == SurviveDebugger) return;
  action.sa_sigaction = SurviveDebugger;
  action.sa_flags = kHandlerFlags;
  sigaddset(&action.sa_mask, SIGURG);
  sigaction(SIGTRAP, &action, &program_on_trap);
}

void ListenForDebugger(const char* recording) {
  (void)snprintf(request_path, sizeof request_path, "%s/debugger", recording);
  AnswerUrgentSignal();
}

}  // namespace rankscope::probe

void rankscope_await_debugger() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, rankscope::probe::AwaitDebugger);
}
