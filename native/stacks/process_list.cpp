#include "stacks/process_list.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <sstream>

#include "addon/symbols/json.h"
#include "addon/symbols/proc_files.h"

namespace rankscope::symbols {
namespace {

std::vector<std::string> WordsOf(const std::string& text) {
  std::vector<std::string> words;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, '\0');) words.push_back(word);
  return words;
}

Json Variables(const std::vector<std::string>& environment, const std::vector<std::string>& wanted) {
  JsonObject variables;
  for (const std::string& entry : environment) {
    const size_t equals = entry.find('=');
    const std::string name = entry.substr(0, equals);
    if (std::find(wanted.begin(), wanted.end(), name) != wanted.end())
      variables.Set(name, entry.substr(equals + 1));
  }
  return variables.Done();
}

bool HasLoadedMpi(pid_t pid) {
  const std::string maps = ReadText(ProcPath(pid, "maps"));
  const auto names = {"/libmpi.", "/libmpi_", "/libmpich"};
  return std::any_of(names.begin(), names.end(),
                     [&](const char* name) { return maps.find(name) != std::string::npos; });
}

}  // namespace

std::string ListProcesses(const std::vector<std::string>& variables) {
  std::vector<Json> processes;
  for (const pid_t pid : NumberedEntries("/proc")) {
    const Stat stat(pid);
    const std::vector<std::string> command = WordsOf(ReadText(ProcPath(pid, "cmdline")));
    // The kernel's threads have no command.
    if (stat.HasEnded() || command.empty() || pid == getpid()) continue;
    processes.push_back(
        JsonObject()
            .Set("pid", int64_t{pid})
            .Set("parent", int64_t{stat.parent})
            .Set("startTicks", stat.start_ticks)
            .Set("owner", StatusNumber(pid, "Uid"))
            .Set("command", command)
            .Set("executable", ReadLink(ProcPath(pid, "exe")))
            .Set("cwd", ReadLink(ProcPath(pid, "cwd")))
            .Set("variables", Variables(WordsOf(ReadText(ProcPath(pid, "environ"))), variables))
            .Set("hasMpi", HasLoadedMpi(pid))
            .Done());
  }
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size() - 1);
  return JsonObject().Set("host", host.data()).Set("processes", processes).Done().text;
}

}  // namespace rankscope::symbols
