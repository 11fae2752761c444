// The installed `rankscope` command. It saves the signal state and limits for the job, and execs Node.

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "command/limits.h"
#include "supervisor/inheritance.h"

namespace rankscope::command {
namespace {

constexpr int kExitCannotProceed = 2;
constexpr int kExitCannotRun = 126;
constexpr int kExitNotFound = 127;

void Say(const std::string& message) { (void)fprintf(stderr, "rankscope: %s\n", message.c_str()); }

// The command of "run COMMAND" or "run OPTIONS -- COMMAND"; else empty. Also empty with --fail-on, which an
// unrecorded job must not pass.
Argv JobOf(const Argv& arguments) {
  if (arguments.size() < 2 || arguments[0] != "run") return {};
  if (arguments[1][0] != '-') return {arguments.begin() + 1, arguments.end()};
  const auto separator = std::find(arguments.begin(), arguments.end(), "--");
  const auto is_fail_on = [](const std::string& word) { return word.rfind("--fail-on", 0) == 0; };
  if (std::any_of(arguments.begin(), separator, is_fail_on)) return {};
  return separator == arguments.end() ? Argv{} : Argv{separator + 1, arguments.end()};
}

int RunWithoutHost(const Argv& job) {
  const std::string cause = "RankScope does not fit within \"" + DescribeTightLimits() + "\"";
  const std::string remedy = "Raise the limit, or set it with \"ulimit -S\", which then binds only the job.";
  if (job.empty()) {
    Say(cause + ". " + remedy);
    return kExitCannotProceed;
  }
  Say(cause + ", so the job runs unrecorded and no option applies, not even a time limit. " + remedy);
  inheritance::Restore(true);
  Execute(job);
  const int error = errno;
  Say(job[0] + " cannot be run: " + strerror(error) + ".");
  return error == ENOENT ? kExitNotFound : kExitCannotRun;
}

int Start(const Argv& arguments) {
  const auto dist = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  const char* named = getenv(inheritance::kNodeVariable);
  const std::string node = named == nullptr ? "node" : named;
  unsetenv(inheritance::kNodeVariable);
  inheritance::Save();
  // With SIGCHLD ignored, waitpid would fail on a trial start of Node.
  (void)signal(SIGCHLD, SIG_DFL);
  RaiseSoftLimits();
  auto host = HostCommand(node, dist / "cli" / "main.js");
  if (!host) return RunWithoutHost(JobOf(arguments));
  host->insert(host->end(), arguments.begin(), arguments.end());
  Execute(*host);
  Say(node + " cannot be run: " + strerror(errno) + ". Put Node.js 20 or later on PATH.");
  return kExitNotFound;
}

}  // namespace
}  // namespace rankscope::command

int main(int count, char** arguments) {
  try {
    return rankscope::command::Start({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    (void)fprintf(stderr, "rankscope: %s\n", error.what());
    return rankscope::command::kExitCannotProceed;
  }
}
