#include "addon/symbols/held_thread.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <sstream>
#include <system_error>

#include "arch/machine.h"

namespace rankscope::symbols {
namespace {

std::string SystemCallOf(pid_t id) { return ReadText(ProcPath(id, "syscall")); }

// The call's number and arguments, then the stack pointer and the instruction. Empty if the thread runs.
std::vector<uint64_t> NumbersIn(const std::string& system_call) {
  std::vector<uint64_t> numbers;
  std::istringstream words(system_call);
  for (std::string word; words >> word && word != "running";)
    numbers.push_back(std::strtoull(word.c_str(), nullptr, 0));
  return numbers;
}

// Whether the kernel takes a sleeping call up again after a stop, as if nothing had happened. Others, such as
// epoll_wait or a write to a full pipe, fail with EINTR or return a short count.
bool SurvivesStop(pid_t id, const std::vector<uint64_t>& call) {
  switch (call[0]) {
    case SYS_restart_syscall:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_futex:
#ifdef __x86_64__
    case SYS_poll:
    case SYS_select:
    case SYS_pause:
#endif
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_rt_sigsuspend:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_flock:
      return true;
    case SYS_read: {
      const std::string file = ReadLink(ProcPath(id, "fd/" + std::to_string(call[1])));
      return file.rfind("pipe:", 0) == 0 || file.rfind("/dev/pts/", 0) == 0;
    }
    default:
      return false;
  }
}

#ifdef __x86_64__
// The kernel's own ERESTARTNOHAND: make the call again, unless a signal handler runs.
constexpr int64_t kRestartUnlessHandled = -514;

// A thread may have entered a call that does not survive a stop just before it was asked to.
void RestartInterruptedCall(pid_t id, user_regs_struct registers) {
  const auto call = static_cast<int64_t>(registers.orig_rax);
  if (call < 0 || call == SYS_close || call == SYS_connect || static_cast<int64_t>(registers.rax) != -EINTR)
    return;
  siginfo_t stop{};
  if (ptrace(PTRACE_GETSIGINFO, id, nullptr, &stop) != 0 ||
      stop.si_code != (SIGTRAP | PTRACE_EVENT_STOP << 8))
    return;
  registers.rax = kRestartUnlessHandled;
  ptrace(PTRACE_SETREGS, id, nullptr, &registers);
}

HeldThread::Registers RegistersIn(const user_regs_struct& all) {
  return {all.rip,
          all.rsp,
          {all.rax, all.rdx, all.rcx, all.rbx, all.rsi, all.rdi, all.rbp, all.rsp, all.r8, all.r9, all.r10,
           all.r11, all.r12, all.r13, all.r14, all.r15}};
}
#else
// Arm's kernel has by now put the result in place of the call's first argument, so it cannot be made again.
void RestartInterruptedCall(pid_t /*id*/, const user_regs_struct& /*registers*/) {}

HeldThread::Registers RegistersIn(const user_regs_struct& all) {
  std::vector<uint64_t> general(std::begin(all.regs), std::end(all.regs));
  general[arch::kReturnAddress] = arch::WithoutSignature(general[arch::kReturnAddress]);
  general.push_back(all.sp);
  return {all.pc, all.sp, general};
}
#endif

}  // namespace

HeldThread::HeldThread(pid_t id) : id_(id), stat_(id) {
  if (stat_.HasEnded()) return;
  const std::string system_call = SystemCallOf(id);
  const std::vector<uint64_t> numbers = NumbersIn(system_call);
  // A thread that waits for a disk would not stop until the disk answers.
  if (numbers.size() >= 3 &&
      (stat_.state == 'D' || (stat_.state != 'T' && stat_.state != 't' && !SurvivesStop(id, numbers)))) {
    asleep_in_ = system_call;
    registers_ = {numbers.back(), numbers[numbers.size() - 2], {}};
    return;
  }
  // Unlike PTRACE_ATTACH, these send no SIGSTOP.
  if (ptrace(PTRACE_SEIZE, id, nullptr, nullptr) == 0) {
    ptrace(PTRACE_INTERRUPT, id, nullptr, nullptr);
  } else if (const int error = errno; !Stat(id).HasEnded()) {
    throw std::system_error(error, std::generic_category());
  }
}

// Not by waitpid, which would take from the thread a signal that it is about to receive.
bool HeldThread::Poll() {
  if (registers_) return true;
  user_regs_struct all{};
  iovec room{&all, sizeof all};
  if (ptrace(PTRACE_GETREGSET, id_, NT_PRSTATUS, &room) != 0) return Stat(id_).HasEnded();
  RestartInterruptedCall(id_, all);
  registers_ = RegistersIn(all);
  return true;
}

bool HeldThread::IsStill() const { return asleep_in_.empty() || SystemCallOf(id_) == asleep_in_; }

}  // namespace rankscope::symbols
