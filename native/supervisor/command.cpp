#include "supervisor/command.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <string_view>

#include "supervisor/inheritance.h"
#include "supervisor/protocol.h"

namespace rankscope::supervisor {
namespace {

int terminal = -1;

// Closes on exec the descriptors that an editor leaves open. Not used under a shell, whose descriptors, such
// as <(...), are meant for the job.
void DropHostDescriptors() {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const auto fd = static_cast<int>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    if (fd > STDERR_FILENO) fcntl(fd, F_SETFD, FD_CLOEXEC);
  }
}

// Returns only on failure.
void Exec(const Command& command) {
  if (command.own_terminal) {
    if (setpgid(0, 0) < 0 || tcsetpgrp(terminal, getpid()) < 0) return;
    DropHostDescriptors();
  }
  // Node makes the pipes that it writes to non-blocking, and the job shares that flag.
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) & ~O_NONBLOCK);
  if (chdir(command.directory) < 0) return;
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  // A new terminal's keys must work, whatever the host was started with.
  inheritance::Restore(!command.own_terminal);
  execvp(command.arguments[0], command.arguments);
}

void ReleaseStandardStreams() {
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) dup2(nothing, fd);
  close(nothing);
}

}  // namespace

void UnprefixEnvironment() {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::string_view(*entry).rfind(kVariablePrefix, 0) == 0) *entry += kVariablePrefix.size();
  }
}

pid_t Start(const Command& command) {
  // The supervisor leads the session. If the command did, its exit would send SIGHUP to processes that it is
  // just detaching.
  if (command.own_terminal) {
    terminal = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, kFirstFreeFd);
    if (setsid() < 0 || ioctl(terminal, TIOCSCTTY, 0) < 0) return -1;
  }
  std::array<int, 2> link{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link.data()) < 0) return -1;
  const auto [parent_end, child_end] = link;
  const pid_t pid = fork();
  if (pid < 0) return -1;
  int error = 0;
  if (pid == 0) {
    close(parent_end);
    // Wait until the supervisor has left the process group, so that it would survive a kill of the group.
    if (recv(child_end, &error, sizeof error, MSG_WAITALL) == sizeof error) Exec(command);
    error = errno;
    send(child_end, &error, sizeof error, MSG_NOSIGNAL);
    _exit(EXIT_FAILURE);
  }
  close(child_end);
  setsid();
  ReleaseStandardStreams();
  send(parent_end, &error, sizeof error, MSG_NOSIGNAL);
  const bool failed = recv(parent_end, &error, sizeof error, MSG_WAITALL) > 0;
  close(parent_end);
  errno = error;
  return failed ? -1 : pid;
}

void TakeForeground() {
  if (terminal >= 0) tcsetpgrp(terminal, getpid());
}

}  // namespace rankscope::supervisor
