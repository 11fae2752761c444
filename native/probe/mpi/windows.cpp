#include "probe/mpi/windows.h"

#include <utility>

#include "probe/core/metadata.h"
#include "probe/mpi/events.h"
#include "probe/mpi/lifetimes.h"
#include "probe/mpi/origin_buffers.h"
#include "probe/mpi/window.h"
#include "probe/mpi/window_changes.h"
#include "probe/mpi/window_memory.h"

namespace rankscope::probe::mpi {

Registry<Window> windows;

namespace {

Window* newest_window;

// Call it once the library has accepted the handle.
bool IsUnordered(MPI_Info info) {
  char value[8] = "";
  int found = 0;
  if (library.Info_get == nullptr || info == MPI_Info{} || info == MPI_INFO_NULL) return false;
  library.Info_get(info, "accumulate_ordering", sizeof value - 1, value, &found);
  return found != 0 && strcmp(value, "none") == 0;
}

void List(Window& window) {
  const Lock lock(one_sided_mutex, library.threads_overlap);
  const Run own = window.memory();
  bool is_alone = window.unit != 0;
  // Through another window, its bytes may change with no access to this one.
  for (const Window* other = newest_window; other != nullptr; other = other->older) {
    if (other->memory().end <= own.start || other->memory().start >= own.end) continue;
    UnwatchWindow(other->log);
    is_alone = false;
  }
  if (is_alone) WatchWindow(window.log, window.contents.base, window.contents.size);
  window.older = std::exchange(newest_window, &window);
}

}  // namespace

void Window::Dispose() {
  const Lock lock(one_sided_mutex, library.threads_overlap);
  ForgetOriginBuffers(log);
  UnwatchWindow(log);
  Window** link = &newest_window;
  while (*link != this) link = &(*link)->older;
  *link = older;
  locked.Clear();
  extents.Clear();
  counts.Dispose();
  log.Dispose();
}

Window* FindWindow(const CallScope& scope, MPI_Win handle) {
  Window* window = windows.Find(KeyOf(handle));
  if (window == nullptr && scope) CheckUnknownHandle(scope.site().id, ObjectKind::kWindow, KeyOf(handle));
  return window;
}

Envelope EnvelopeOf(const Window& window, int target) {
  Envelope envelope;
  envelope.communicator = window.communicator->metadata_id;
  envelope.peer = Max(format::kNoPeer, window.communicator->WorldRankOf(target));
  return envelope;
}

bool CheckTarget(uint32_t site, const Window& window, int target) {
  const int size = window.communicator->members.size;
  const bool exists = target >= 0 && target < size;
  if (!exists && target != MPI_PROC_NULL) Report(site, {"rank", "target", target, size});
  return exists;
}

int CreateWindow(const Intercepted& mpi, CallScope& scope, const Words& words, int size_position,
                 int parent_position, int result_position) {
  const bool sized = size_position != kAbsent;
  const int64_t size = sized ? words.Get<MPI_Aint>(size_position) : 0;
  const int unit = sized ? words.Get<int>(size_position + 1) : 0;
  const auto* handle = words.Get<const MPI_Win*>(result_position);
  const uint32_t site = scope ? scope.site().id : 0;
  Communicator* parent = scope ? communicators.Find(KeyOf(words.Get<MPI_Comm>(parent_position))) : nullptr;
  Envelope envelope;
  if (scope) {
    CheckCommunicator(site, words.Get<MPI_Comm>(parent_position));
    RequirePointer(scope, handle, "new window");
    if (size < 0) Report(site, {"negative", "window size", size});
    if (sized && unit <= 0) Report(site, {"not-positive", "displacement unit", unit});
    // A larger window at MPI_BOTTOM may be meant to span the address space.
    if (size_position > 0 && words.Get<Word>(0) == 0 && size > 0 &&
        size <= static_cast<int64_t>(Thread::kPageSize)) {
      Report(site, {"null-buffer", "window's", size});
    }
  }
  if (parent != nullptr) envelope = {++parent->collectives, parent->metadata_id};
  WindowMemory* memory = size_position > 0 ? BeginWindowMemory(scope, words.Get<Word>(0), size) : nullptr;
  const int result = CallCounted(mpi, scope, words, envelope);
  AcceptWindowMemory(memory, result == MPI_SUCCESS ? handle : nullptr);
  if (result != MPI_SUCCESS || !IsRecording()) return result;
  NoteCreated(ObjectKind::kWindow, KeyOf(*handle), site);
  Communicator* own = parent == nullptr ? nullptr : AddWindowCommunicator(KeyOf(*handle), *parent, site);
  Window* window = own == nullptr ? nullptr : windows.Create();
  if (window == nullptr) return result;
  window->communicator = own;
  window->unit = unit;
  window->log.Open(*own);
  if (IsUnordered(words.Get<MPI_Info>(parent_position - 1))) window->log.SetUnordered();
  if (sized) {
    // The program gives the memory, or the library returns it before the window.
    const Word base = size_position > 0 ? words.Get<Word>(0) : *words.Get<const Word*>(result_position - 1);
    window->contents = {base, static_cast<uint64_t>(size), nullptr, 0, false};
  }
  List(*window);
  windows.Add(KeyOf(*handle), window);
  if (HasRoomForMinorMetadata("one-sided accesses")) {
    MetadataRecord metadata("window.made");
    metadata.Hex("window", own->identity)
        .Number("site", site)
        .Number("size", size)
        .Number("unit", unit)
        .Write();
  }
  return result;
}

int FreeWindow(const Intercepted& mpi, CallScope& scope, const Words& words) {
  const auto* handle = words.Get<const MPI_Win*>(0);
  RequirePointer(scope, handle, "window");
  const bool has_memory = handle != nullptr && IsRecording() && EndWindowMemory(scope, *handle);
  Window* window = handle == nullptr || !IsRecording() ? nullptr : FindWindow(scope, *handle);
  if (window == nullptr) return CallCounted(mpi, scope, words);
  const uint32_t site = scope ? scope.site().id : 0;
  if (scope && window->unfenced_access != 0)
    Report(site, {"epoch-open", "MPI_Win_fence", 0, 0, window->unfenced_access});
  if (scope && window->start_site != 0)
    Report(site, {"epoch-open", "MPI_Win_complete", 0, 0, window->start_site});
  if (scope && window->HasLocks()) Report(site, {"epoch-open", "MPI_Win_unlock", 0, 0, window->lock_site});
  const Envelope envelope{++window->communicator->collectives, window->communicator->metadata_id};
  NoteFreed(ObjectKind::kWindow, KeyOf(*handle), site);
  RequireInitialized(scope);
  if (scope) {
    scope.Begin(envelope, window->contents.size);
    if (has_memory) window->contents.Capture(scope, format::Direction::kSend);
  }
  {
    const Lock lock(one_sided_mutex, library.threads_overlap);
    if (scope) CatchUpWithCalls(scope.thread(), false);
    window->log.Finish();
  }
  windows.Remove(KeyOf(*handle));
  RemoveCommunicator(KeyOf(*handle));
  if (!scope) return CallWith(mpi, words);
  PostBareCollective(scope, true);
  const int result = CallWith(mpi, words);
  scope.End(result);
  return result;
}

void FinishWindows() {
  const Lock lock(one_sided_mutex, library.threads_overlap);
  if (newest_window != nullptr) CatchUpWithCalls(*this_thread, false);
  for (Window* window = newest_window; window != nullptr; window = window->older) window->log.Finish();
}

void NoteAttached(MPI_Win handle, uintptr_t base, int64_t size) {
  Window* window = windows.Find(KeyOf(handle));
  const Lock lock(one_sided_mutex, library.threads_overlap);
  if (window == nullptr || window->unit != 0 || window->contents.size != 0) return;
  window->contents.base = base;
  window->contents.size = size;
}

void NoteDetached(MPI_Win handle, uintptr_t base) {
  Window* window = windows.Find(KeyOf(handle));
  const Lock lock(one_sided_mutex, library.threads_overlap);
  if (window != nullptr && window->unit == 0 && window->contents.base == base) window->contents.size = 0;
}

}  // namespace rankscope::probe::mpi
