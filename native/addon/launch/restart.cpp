#include "addon/launch/restart.h"

#include <fcntl.h>
#include <unistd.h>

#include "addon/launch/spawn.h"
#include "supervisor/inheritance.h"

namespace rankscope::launch {

void RestartIfMemoryLimited(const std::string& node, std::vector<std::string> command) {
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  if (limit.rlim_cur >= inheritance::kSufficientAddressSpace || getenv(inheritance::kVariable) != nullptr)
    return;
  if (access(command[0].c_str(), X_OK) != 0) return;
  // Undo what Node has changed, or the job would inherit it as if the user had set it.
  for (const int ignored : {SIGPIPE, SIGXFSZ}) (void)signal(ignored, SIG_DFL);
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) fcntl(fd, F_SETFD, 0);
  setenv(inheritance::kNodeVariable, node.c_str(), 1);
  Checked(execv(command[0].c_str(), PointersTo(command).data()), command[0].c_str());
}

}  // namespace rankscope::launch
