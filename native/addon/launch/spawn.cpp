#include "addon/launch/spawn.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>

#include <array>
#include <csignal>
#include <cstring>

#include "supervisor/protocol.h"

namespace rankscope::launch {
namespace {

// Gives the new process `descriptors` as 0, 1, 2..., and none of this process's signal settings.
pid_t Spawn(std::vector<std::string> arguments, std::vector<std::string> environment,
            const std::vector<Descriptor>& descriptors) {
  const std::vector<char*> argv = PointersTo(arguments);
  const std::vector<char*> envp = PointersTo(environment);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (size_t target = 0; target < descriptors.size(); ++target) {
    posix_spawn_file_actions_adddup2(&actions, descriptors[target].Get(), static_cast<int>(target));
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  // sigfillset leaves out the C library's own two signals, which posix_spawn would then set to be ignored.
  sigset_t all;
  std::memset(&all, 0xff, sizeof all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t pid = 0;
  const int error = posix_spawn(&pid, argv[0], &actions, &attributes, argv.data(), envp.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), arguments[0]);
  return pid;
}

}  // namespace

std::vector<char*> PointersTo(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

Supervisor SpawnSupervisor(const SpawnRequest& request) {
  std::array<int, 2> link{};
  Checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link.data()), "socketpair");
  Descriptor host_end(link[0]);
  const Descriptor supervisor_end(link[1]);

  std::array<int, supervisor::kFirstFreeFd> sources{};
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) sources[fd] = request.terminal.value_or(fd);
  sources[supervisor::kControlFd] = supervisor_end.Get();
  sources[supervisor::kLockFd] = request.lock;
  // Duplicate the descriptors above all the targets first, so that placing one cannot overwrite another.
  std::vector<Descriptor> copies;
  copies.reserve(sources.size());
  for (const int fd : sources) {
    copies.emplace_back(Checked(fcntl(fd, F_DUPFD_CLOEXEC, supervisor::kFirstFreeFd), "dup"));
  }

  std::vector<std::string> arguments = request.supervisor;
  arguments.emplace_back(request.terminal ? supervisor::kTerminalMode : supervisor::kInheritMode);
  arguments.push_back(request.directory);
  arguments.insert(arguments.end(), request.command.begin(), request.command.end());
  std::vector<std::string> environment = request.environment;
  for (std::string& entry : environment) entry.insert(0, supervisor::kVariablePrefix);
  return {Spawn(std::move(arguments), std::move(environment), copies), std::move(host_end)};
}

}  // namespace rankscope::launch
