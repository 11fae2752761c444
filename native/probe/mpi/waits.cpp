#include "probe/mpi/waits.h"

#include <dirent.h>

#include "probe/core/metadata.h"
#include "probe/mpi/thread_level.h"

namespace rankscope::probe::mpi {
namespace {

template <class Visit>
void ForEachThread(Visit visit) {
  DIR* tasks = opendir("/proc/self/task");
  if (tasks == nullptr) return;
  while (const dirent* task = readdir(tasks)) {
    if (const int64_t id = strtol(task->d_name, nullptr, 10)) visit(id);
  }
  closedir(tasks);
}

}  // namespace

LibraryThreadFinder::LibraryThreadFinder() {
  ForEachThread([this](int64_t id) { before_.Insert(id); });
}

void LibraryThreadFinder::Report() const {
  int level = MPI_THREAD_SINGLE;
  library.Query_thread(&level);
  MetadataRecord metadata("mpi.threads");
  metadata.Flag("anyMayCall", level >= MPI_THREAD_SERIALIZED).BeginList("library");
  ForEachThread([&](int64_t id) {
    if (before_.Find(id) != nullptr) return;
    metadata.Number(nullptr, id);
    AddLibraryThread(id);
  });
  metadata.EndList().Write();
}

}  // namespace rankscope::probe::mpi
