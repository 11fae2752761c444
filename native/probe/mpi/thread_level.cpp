#include "probe/mpi/thread_level.h"

#include <optional>

#include "probe/core/code.h"

namespace rankscope::probe::mpi {
namespace {

enum class Problem : uint8_t { kOtherThread, kOverlap, kFinalize, kCollectives, kRequest };
constexpr const char* kProblems[] = {"other-thread", "overlap", "finalize", "collectives", "request"};

// The bits of `site_marks` above those of the problems.
constexpr uint8_t kIsExamined = 1 << 6;
constexpr uint8_t kIsLibrarys = 1 << 7;

int provided = MPI_THREAD_MULTIPLE;
int32_t main_thread_id;
bool allows_any_thread;
Map<bool> library_threads;
uint8_t site_marks[format::kMaxSites];

const char* NameOfLevel() {
  if (provided == MPI_THREAD_SINGLE) return "MPI_THREAD_SINGLE";
  if (provided == MPI_THREAD_FUNNELED) return "MPI_THREAD_FUNNELED";
  return provided == MPI_THREAD_SERIALIZED ? "MPI_THREAD_SERIALIZED" : "MPI_THREAD_MULTIPLE";
}

void Record(Problem problem, uint32_t site, uint32_t other_site) {
  const uint8_t mark = 1 << static_cast<int>(problem);
  if ((LoadAcquire(site_marks[site]) & mark) != 0 ||
      (__atomic_fetch_or(&site_marks[site], mark, __ATOMIC_RELAXED) & mark) != 0)
    return;
  // From now on the probe's own tables need their locks.
  StoreRelease(library.threads_overlap, true);
  MetadataRecord("thread.misuse")
      .Text("problem", kProblems[static_cast<int>(problem)])
      .Text("level", NameOfLevel())
      .Number("site", site)
      .Number("other", other_site)
      .Write();
}

// A thread that the library starts later, as for a file, has none of the program's code on its stack.
bool IsInLibrary(uintptr_t address) {
  const char* path = ModuleAt(address).path;
  if (path == nullptr) return false;
  if (IsInMpi(address)) return true;
  // Open MPI finds its components by these names.
  for (const char* start : {"mca_", "libmca_", "libopen-", "libc.", "libpthread."}) {
    if (strncmp(basename(path), start, strlen(start)) == 0) return true;
  }
  return false;
}

bool IsLibrarysOwn(const Thread& thread, const Site& site) {
  uint8_t& marks = site_marks[site.id];
  if ((LoadAcquire(marks) & kIsExamined) == 0)
    __atomic_fetch_or(&marks, kIsExamined | (IsInLibrary(site.return_address) ? kIsLibrarys : 0),
                      __ATOMIC_RELAXED);
  return (LoadAcquire(marks) & kIsLibrarys) != 0 ||
         library_threads.Find(thread.file->header.thread_id) != nullptr;
}

// The MPI call that another thread is in. Empty also if that changes while it is read.
std::optional<format::Call> CurrentCallOf(const Thread& thread) {
  const format::ThreadFile& file = *thread.file;
  const uint64_t ordinal = LoadAcquire(file.header.calls);
  const uint32_t counter = LoadAcquire(file.header.current_counter);
  if (counter == 0) return {};
  const format::Call& slot = file.recent_calls[ordinal % format::kRecentCalls];
  const uint64_t begin = LoadAcquire(slot.begin);
  const format::Call call = slot;
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  const bool steady = LoadAcquire(slot.begin) == begin && call.site == thread.counters()[counter - 1].site;
  if (!steady || call.end != 0 || IsOpenClSite(call.site)) return {};
  return call;
}

void OnUnexpectedThread(const Thread& thread, const Site& site) {
  if (IsOpenClSite(site.id) || !library.usable || IsLibrarysOwn(thread, site)) return;
  if (provided != MPI_THREAD_SERIALIZED) return Record(Problem::kOtherThread, site.id, 0);
  // While threads take turns, only the one that called last can be in a call.
  const Thread* last = LoadAcquire(expected_thread);
  while (last != nullptr && !__atomic_compare_exchange_n(&expected_thread, &last, &thread, false,
                                                         __ATOMIC_SEQ_CST, __ATOMIC_ACQUIRE)) {
  }
  if (last == nullptr || last == &thread) return;
  // A fast path does not look whose turn it is.
  NoteHandleRemoval();
  if (const auto call = CurrentCallOf(*last)) Record(Problem::kOverlap, site.id, call->site);
}

}  // namespace

void WatchThreads(const Thread& main) {
  library.Query_thread(&provided);
  main_thread_id = main.file->header.thread_id;
  on_unexpected_thread = OnUnexpectedThread;
  if (provided != MPI_THREAD_MULTIPLE && !LoadAcquire(allows_any_thread))
    StoreRelease(expected_thread, &main);
}

void AddLibraryThread(int64_t id) { library_threads.Insert(id); }

void AllowAnyThread() {
  StoreRelease(allows_any_thread, true);
  StoreRelease(expected_thread, nullptr);
}

void CheckFinalizingThread(uint32_t site) {
  if (main_thread_id != 0 && this_thread->file->header.thread_id != main_thread_id)
    Record(Problem::kFinalize, site, 0);
}

void NoteCollectiveThread(const CallScope& scope, Communicator& communicator) {
  const auto* last = static_cast<const Thread*>(
      __atomic_exchange_n(&communicator.collective_thread, &scope.thread(), __ATOMIC_SEQ_CST));
  // A process that is alone has nobody to disagree with on the order.
  const bool is_alone = communicator.members.size == 1 && !communicator.inter;
  if (last == nullptr || is_alone || communicator.metadata_id == 0) return;
  // A fast path does not look whose turn it is.
  NoteHandleRemoval();
  const auto call = CurrentCallOf(*last);
  if (call && call->sequence != 0 && call->communicator == communicator.metadata_id)
    Record(Problem::kCollectives, scope.site().id, call->site);
}

void CheckWaitingThread(uint64_t earlier_call) {
  const Thread* other = earlier_call == 0 ? nullptr : ThreadOfCall(earlier_call);
  if (other == nullptr || other == this_thread) return;
  const auto call = CurrentCallOf(*other);
  if (call && call->id == earlier_call) Record(Problem::kRequest, this_thread->NewestCall().site, call->site);
}

}  // namespace rankscope::probe::mpi
