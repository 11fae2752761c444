#include "addon/nodes/sync_batch.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>

#include "addon/launch/system.h"
#include "addon/nodes/batch_budget.h"
#include "format/commands.h"
#include "format/recording.h"

namespace rankscope::nodes {
namespace {

using format::CommandKind;
using launch::Checked;
using launch::Descriptor;

// Accepts only FOLDER/FILE, so that a name cannot lead out of the recording.
bool IsProcessFile(const std::string& name) {
  constexpr const char* kAllowed = "/-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  return name.find_first_not_of(kAllowed) == std::string::npos &&
         std::count(name.begin(), name.end(), '/') == 1 && name.front() != '/' && name.back() != '/';
}

Descriptor Open(const std::string& path, int flags = 0) {
  flags |= O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC;
  int file = open(path.c_str(), flags, 0600);
  if (file < 0 && errno == ENOENT && mkdir(path.substr(0, path.rfind('/')).c_str(), 0700) == 0)
    file = open(path.c_str(), flags, 0600);
  return Descriptor(Checked(file, "open"));
}

// Closes the file too: on NFS only close() makes the bytes visible to other machines, in order, and reports a
// full disk.
void Write(Descriptor file, uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t part = std::min<size_t>(bytes.size(), INT32_MAX / 2);
    const int count = Checked(
        TEMP_FAILURE_RETRY(pwrite(file.Get(), bytes.data(), part, static_cast<off_t>(offset))), "write");
    bytes.remove_prefix(count);
    offset += count;
  }
  Checked(close(file.Release()), "write");
}

void Execute(const format::Command& command, const std::string& path, std::string_view bytes) {
  switch (command.kind) {
    case CommandKind::kWrite:
      return Write(Open(path), command.number, bytes);
    case CommandKind::kTruncate:
      Checked(ftruncate(Open(path).Get(), static_cast<off_t>(command.number)), "truncate");
      return;
    case CommandKind::kReplace:
      Write(Open(path + ".new", O_TRUNC), 0, bytes);
      Checked(rename((path + ".new").c_str(), path.c_str()), "rename");
      return;
    case CommandKind::kRemove:
      unlink(path.c_str());
      return;
    default:
      throw std::runtime_error("a relay gave an unknown command");
  }
}

int64_t SizeOf(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? status.st_size : 0;
}

}  // namespace

void StoreSyncBatch(const std::string& recording, std::string_view commands) {
  BatchBudget budget(recording);
  format::ForEachCommand(
      commands, [&](const format::Command& command, const std::string& name, std::string_view bytes) {
        if (!IsProcessFile(name)) throw std::runtime_error("a relay named a file outside the recording");
        const std::string path = recording + "/" + format::kProcessesFolder + "/" + name;
        const size_t slash = path.rfind('/');
        if (!budget.Admits(path.substr(0, slash))) return;
        const int64_t before = SizeOf(path);
        Execute(command, path, bytes);
        budget.Charge(path.substr(slash + 1), SizeOf(path) - before);
      });
}

}  // namespace rankscope::nodes
