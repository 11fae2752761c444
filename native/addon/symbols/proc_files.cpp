#include "addon/symbols/proc_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <sstream>

namespace rankscope::symbols {

std::string ProcPath(pid_t pid, const std::string& name) {
  return "/proc/" + std::to_string(pid) + "/" + name;
}

std::string ReadText(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return "";
  std::string text;
  std::array<char, 16384> chunk;
  for (ssize_t count = 0; (count = read(file, chunk.data(), chunk.size())) > 0;)
    text.append(chunk.data(), count);
  close(file);
  return text;
}

std::string ReadLink(const std::string& path) {
  std::array<char, PATH_MAX> target;
  const ssize_t length = readlink(path.c_str(), target.data(), target.size());
  return length < 0 ? "" : std::string(target.data(), length);
}

std::vector<pid_t> NumberedEntries(const std::string& folder) {
  std::vector<pid_t> numbers;
  DIR* entries = opendir(folder.c_str());
  if (entries == nullptr) return numbers;
  while (const dirent* entry = readdir(entries)) {
    const auto number = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (number > 0) numbers.push_back(number);
  }
  closedir(entries);
  return numbers;
}

int64_t StatusNumber(pid_t pid, const std::string& field) {
  const std::string status = ReadText(ProcPath(pid, "status"));
  const std::string label = "\n" + field + ":";
  const size_t at = status.find(label);
  return at == std::string::npos ? 0 : std::strtoll(&status[at + label.size()], nullptr, 10);
}

Stat::Stat(pid_t id) {
  constexpr int kFieldsBeforeStart = 17;
  const std::string text = ReadText(ProcPath(id, "task/" + std::to_string(id) + "/stat"));
  // The name may hold any character, parentheses too.
  const size_t name_end = text.rfind(')');
  if (name_end == std::string::npos) return;
  const size_t name_start = text.find('(') + 1;
  name = text.substr(name_start, name_end - name_start);
  std::istringstream fields(text.substr(name_end + 1));
  fields >> state >> parent;
  std::string skipped;
  for (int field = 0; field < kFieldsBeforeStart; ++field) fields >> skipped;
  fields >> start_ticks;
}

}  // namespace rankscope::symbols
