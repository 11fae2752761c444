#include "addon/launch/keyboard.h"

#include <array>
#include <csignal>
#include <stdexcept>

#include "addon/launch/system.h"

namespace rankscope::launch {
namespace {

std::array<void (*)(int), NSIG> handlers;

void HandleUnlessFromTerminal(int signal, siginfo_t* origin, void* /*context*/) {
  if (origin->si_code != SI_KERNEL) handlers[signal](signal);
}

}  // namespace

void LeaveKeyToJob(int signal) {
  struct sigaction action {};
  Checked(sigaction(signal, nullptr, &action), "sigaction");
  if ((action.sa_flags & SA_SIGINFO) != 0 || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    throw std::logic_error("The signal has no listener.");
  }
  handlers.at(signal) = action.sa_handler;
  action.sa_sigaction = HandleUnlessFromTerminal;
  action.sa_flags |= SA_SIGINFO;
  Checked(sigaction(signal, &action, nullptr), "sigaction");
}

}  // namespace rankscope::launch
