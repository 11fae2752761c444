#include "stacks/process_list.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <map>
#include <sstream>

#include "addon/libraries/mpi_file.h"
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

// `known` has the answer for each file so far, by its device and inode.
bool HasLoadedMpi(pid_t pid, std::map<std::string, bool>& known) {
  std::istringstream maps(ReadText(ProcPath(pid, "maps")));
  for (std::string line; std::getline(maps, line);) {
    std::string skipped;
    std::string permissions;
    std::string device;
    std::string inode;
    std::istringstream(line) >> skipped >> permissions >> skipped >> device >> inode;
    const size_t slash = line.find('/');
    if (permissions.find('x') == std::string::npos || slash == std::string::npos) continue;
    const auto [file, is_new] = known.emplace(device.append(" ").append(inode), false);
    if (is_new) {
      // After an update, the new version of a library stands in for the one that is loaded.
      const std::string path = line.substr(slash, line.rfind(" (deleted)") - slash);
      file->second = libraries::MpiPartOf(ProcPath(pid, "root" + path)) > libraries::MpiPart::kBinding;
    }
    if (file->second) return true;
  }
  return false;
}

}  // namespace

std::string ListProcesses(const std::vector<std::string>& variables) {
  std::vector<Json> processes;
  std::map<std::string, bool> mpi_files;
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
            .Set("hasMpi", HasLoadedMpi(pid, mpi_files))
            .Done());
  }
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size() - 1);
  return JsonObject().Set("host", host.data()).Set("processes", processes).Done().text;
}

}  // namespace rankscope::symbols
