#include "addon/launch/keyboard.h"

#include <array>
#include <atomic>
#include <csignal>
#include <stdexcept>

#include "addon/launch/system.h"

namespace rankscope::launch {
namespace {

std::array<void (*)(int), NSIG> handlers;
std::array<std::atomic<bool>, NSIG> sent_by_process;

void NoteSender(int signal, siginfo_t* origin, void* /*context*/) {
  if (origin->si_code != SI_KERNEL) sent_by_process[signal] = true;
  handlers[signal](signal);
}

}  // namespace

void WatchSender(int signal) {
  struct sigaction action {};
  Checked(sigaction(signal, nullptr, &action), "sigaction");
  if ((action.sa_flags & SA_SIGINFO) != 0 || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    throw std::logic_error("The signal has no listener.");
  }
  handlers.at(signal) = action.sa_handler;
  action.sa_sigaction = NoteSender;
  action.sa_flags |= SA_SIGINFO;
  Checked(sigaction(signal, &action, nullptr), "sigaction");
}

bool CameFromKeyboard(int signal) { return !sent_by_process.at(signal).exchange(false); }

}  // namespace rankscope::launch
