#include "command/limits.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "supervisor/inheritance.h"

namespace rankscope::command {
namespace {

using Resource = decltype(RLIMIT_AS);

constexpr rlim_t kKiB = 1024;
constexpr rlim_t kMiB = 1024 * kKiB;
constexpr rlim_t kUsualStack = 8 * kMiB;
constexpr rlim_t kMinStack = 256 * kKiB;
constexpr rlim_t kSpareDescriptors = 16;
constexpr unsigned kTrialSeconds = 10;

struct Requirement {
  Resource resource;
  // Node is sure to start with at least this limit.
  rlim_t sufficient;
  const char* option;
  rlim_t unit;
};

constexpr Requirement kRequirements[] = {{RLIMIT_AS, inheritance::kSufficientAddressSpace, "-v", kKiB},
                                         {RLIMIT_DATA, 1024 * kMiB, "-d", kKiB},
                                         {RLIMIT_STACK, 2 * kMiB, "-s", kKiB},
                                         {RLIMIT_NOFILE, 128, "-n", 1}};

rlim_t HardLimit(Resource resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit.rlim_max;
}

void SetSoftLimit(Resource resource, rlim_t value) {
  const rlim_t hard = HardLimit(resource);
  const rlimit limit{std::min(value, hard), hard};
  setrlimit(resource, &limit);
}

// Node raises some soft limits by itself, so this lowers the hard one.
void LowerHardLimit(Resource resource, rlim_t amount) {
  const rlim_t hard = HardLimit(resource);
  const rlimit limit{hard - std::min(hard, amount), hard - std::min(hard, amount)};
  if (hard != RLIM_INFINITY) setrlimit(resource, &limit);
}

// Tries whether the host starts with `spare_bytes` of memory left over for its work.
bool Starts(Argv host, rlim_t spare_bytes) {
  const pid_t pid = fork();
  if (pid == 0) {
    const int nothing = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) dup2(nothing, fd);
    LowerHardLimit(RLIMIT_AS, spare_bytes);
    LowerHardLimit(RLIMIT_DATA, spare_bytes);
    LowerHardLimit(RLIMIT_NOFILE, kSpareDescriptors);
    SetSoftLimit(RLIMIT_CORE, 0);
    // Node waits for ever for a thread that it could not create.
    alarm(kTrialSeconds);
    host.emplace_back("--version");
    Execute(host);
    _exit(EXIT_FAILURE);
  }
  int status = -1;
  if (pid > 0) TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  return status == 0;
}

}  // namespace

void Execute(Argv words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execvp(pointers[0], pointers.data());
}

void RaiseSoftLimits() {
  for (const Resource resource : inheritance::kResources) SetSoftLimit(resource, RLIM_INFINITY);
  // Each of Node's threads reserves as much as this limit.
  SetSoftLimit(RLIMIT_STACK, kUsualStack);
  // The host can handle the soft limit's SIGXCPU, but not the hard limit's SIGKILL.
  if (const rlim_t seconds = HardLimit(RLIMIT_CPU); seconds != RLIM_INFINITY && seconds > 1)
    SetSoftLimit(RLIMIT_CPU, seconds - 1);
  if (HardLimit(RLIMIT_AS) == RLIM_INFINITY) return;
  // malloc would reserve 64 MiB for each thread.
  const char* own = getenv(inheritance::kArenasVariable);
  setenv(inheritance::kOwnArenasVariable, own == nullptr ? "" : own, 1);
  setenv(inheritance::kArenasVariable, "1", 1);
}

std::optional<Argv> HostCommand(const std::string& node, const std::string& script) {
  if (DescribeTightLimits().empty()) return Argv{node, script};
  // V8's compiler reserves over 500 MiB. Only some versions know the option that silences --jitless.
  const std::pair<Argv, rlim_t> attempts[] = {{{node}, 256 * kMiB},
                                              {{node, "--jitless", "--no-expose-wasm"}, 64 * kMiB},
                                              {{node, "--jitless"}, 64 * kMiB}};
  const rlim_t stack = HardLimit(RLIMIT_STACK);
  if (stack < kMinStack) return std::nullopt;
  for (auto [words, spare_bytes] : attempts) {
    words.emplace_back("--v8-pool-size=1");
    if (stack < 2 * kMiB) words.push_back("--stack-size=" + std::to_string(stack / kKiB / 2));
    words.push_back(script);
    if (Starts(words, spare_bytes)) return words;
  }
  return std::nullopt;
}

std::string DescribeTightLimits() {
  std::string options;
  for (const auto& [resource, sufficient, option, unit] : kRequirements) {
    const rlim_t limit = HardLimit(resource);
    if (limit < sufficient) options += std::string(" ") + option + " " + std::to_string(limit / unit);
  }
  return options.empty() ? options : "ulimit" + options;
}

}  // namespace rankscope::command
