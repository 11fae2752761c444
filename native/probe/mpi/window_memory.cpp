#include "probe/mpi/window_memory.h"

#include "probe/core/buffer_in_use.h"
#include "probe/mpi/windows.h"

namespace rankscope::probe::mpi {

struct WindowMemory {
  BufferInUse use;
  WindowMemory* older;  // Of the same window.
  WindowMemory* newer;
};

namespace {

// A dynamic window may have very many.
constexpr int kMaxCheckedFrames = 16;
// Some GPUs' addresses lie above the processor's.
constexpr int kAddressBits = 47;

Mutex mutex;
Map<WindowMemory*> newest;   // By window.
Map<WindowMemory*> by_base;  // By window and base.

uint64_t KeyOfBase(MPI_Win window, uintptr_t base) { return Hash(KeyOf(window), base) | 1; }

void Dispose(WindowMemory* memory) {
  memory->use.End();
  free(memory);
}

// Whether the thread may have used a window or a communicator between `tick` and its current call.
bool HasCommunicatedSince(const CallScope& scope, uint64_t tick) {
  const format::ThreadFile& file = *scope.thread().file;
  for (uint64_t back = 0; back < Min<uint64_t>(file.header.calls, format::kRecentCalls); ++back) {
    const format::Call& call = file.recent_calls[(file.header.calls - back) % format::kRecentCalls];
    if (call.end == 0) continue;
    if (call.begin < tick) return false;
    if (call.communicator != 0) break;
  }
  return true;
}

// Returns whether it has lasted.
bool Remove(const CallScope& scope, MPI_Win window, WindowMemory* memory) {
  if (scope) memory->use.CheckFrame(scope.thread(), scope.site().id);
  by_base.Erase(KeyOfBase(window, memory->use.address()));
  if (memory->older != nullptr) memory->older->newer = memory->newer;
  (memory->newer != nullptr ? memory->newer->older : *newest.Find(KeyOf(window))) = memory->older;
  const bool has_lasted = memory->use.is_live();
  const uint64_t released_at = memory->use.released_at();
  if (scope && released_at != 0 && !HasCommunicatedSince(scope, released_at))
    ReportBufferFault({"unused", memory->use.site(), BufferRole::kWindow});
  Dispose(memory);
  return has_lasted;
}

}  // namespace

WindowMemory* BeginWindowMemory(const CallScope& scope, uintptr_t base, int64_t size) {
  if (!scope || base == 0 || size <= 0) return nullptr;
  Thread& thread = scope.thread();
  const uint32_t site = scope.site().id;
  if (base >> kAddressBits == 0 && !thread.CanRead(reinterpret_cast<const void*>(base), 1) &&
      !IsDeviceMemory(base))
    ReportBufferFault({"unreadable", site, BufferRole::kWindow});
  CheckHeapBlock(thread, site, BufferRole::kWindow, base, size);
  auto* memory = Allocate<WindowMemory>();
  if (memory == nullptr) return nullptr;
  memory->use.Begin(site, BufferRole::kWindow, base);
  memory->use.FindFrame(thread);
  return memory;
}

void AcceptWindowMemory(WindowMemory* memory, const MPI_Win* window) {
  if (memory == nullptr) return;
  const Lock lock(mutex, library.threads_overlap);
  WindowMemory** known =
      window == nullptr ? nullptr : by_base.Insert(KeyOfBase(*window, memory->use.address()));
  WindowMemory** first = known == nullptr || *known != nullptr ? nullptr : newest.Insert(KeyOf(*window));
  if (first == nullptr) return Dispose(memory);
  memory->older = *first;
  if (*first != nullptr) (*first)->newer = memory;
  *first = *known = memory;
}

void CheckWindowMemory(const CallScope& scope, MPI_Win window) {
  if (!scope) return;
  const Lock lock(mutex, library.threads_overlap);
  WindowMemory* const* first = newest.Find(KeyOf(window));
  WindowMemory* memory = first == nullptr ? nullptr : *first;
  for (int index = 0; memory != nullptr && index < kMaxCheckedFrames; ++index, memory = memory->older)
    memory->use.CheckFrame(scope.thread(), scope.site().id);
}

bool EndWindowMemory(const CallScope& scope, MPI_Win window) {
  const Lock lock(mutex, library.threads_overlap);
  WindowMemory* const* first = newest.Find(KeyOf(window));
  bool has_lasted = true;
  while (first != nullptr && *first != nullptr) has_lasted &= Remove(scope, window, *first);
  newest.Erase(KeyOf(window));
  return has_lasted;
}

int AttachMemory(const Intercepted& mpi, CallScope& scope, const Words& words) {
  const auto window = words.Get<MPI_Win>(0);
  WindowMemory* memory = BeginWindowMemory(scope, words.Get<Word>(1), words.Get<MPI_Aint>(2));
  const int result = CallCounted(mpi, scope, words);
  AcceptWindowMemory(memory, result == MPI_SUCCESS ? &window : nullptr);
  if (result == MPI_SUCCESS && IsRecording())
    NoteAttached(window, words.Get<Word>(1), words.Get<MPI_Aint>(2));
  return result;
}

int DetachMemory(const Intercepted& mpi, CallScope& scope, const Words& words) {
  if (IsRecording()) {
    const auto window = words.Get<MPI_Win>(0);
    NoteDetached(window, words.Get<Word>(1));
    const Lock lock(mutex, library.threads_overlap);
    if (WindowMemory* const* memory = by_base.Find(KeyOfBase(window, words.Get<Word>(1))))
      Remove(scope, window, *memory);
  }
  return CallCounted(mpi, scope, words);
}

}  // namespace rankscope::probe::mpi
