#include "probe/mpi/window_changes.h"

namespace rankscope::probe::mpi {

int watched_windows;

namespace {

constexpr int kMaxWatched = 8;
constexpr uint64_t kMaxBytes = 16 << 10;
// In all. A copy counts as this many bytes or more, which also bounds the number of records.
constexpr uint64_t kCopiedBytes = 2 << 20;
constexpr uint64_t kLeastCopy = 2048;

struct Watched {
  AccessLog* window;
  const uint8_t* memory;
  uint64_t size;
  uint8_t* copy;
  bool is_copied;
};

Watched watched[kMaxWatched];
uint64_t copied_bytes;
uint64_t outgoing_at_copy;

// The records must not crowd out the rest of the history.
bool HasCopiedEnough() { return copied_bytes >= Min(kCopiedBytes, process.history_share / 16); }

void Compare(Thread& thread, const Watched& each) {
  if (!thread.CanRead(each.memory, each.size) || memcmp(each.memory, each.copy, each.size) == 0) return;
  uint8_t* now = each.copy + each.size;
  memcpy(now, each.memory, each.size);
  uint64_t first = 0;
  uint64_t end = each.size;
  while (first < end && each.copy[first] == now[first]) ++first;
  while (first < end && each.copy[end - 1] == now[end - 1]) --end;
  if (first < end)
    each.window->AddChange(thread.NewestCall().site, first, each.copy + first, now + first, end - first);
}

}  // namespace

void WatchWindow(AccessLog& window, uintptr_t base, uint64_t size) {
  if (watched_windows == kMaxWatched || size == 0 || HasCopiedEnough()) return;
  size = Min(size, kMaxBytes);
  auto* copy = Allocate<uint8_t>(2 * size);
  if (copy == nullptr) return;
  watched[watched_windows] = {&window, reinterpret_cast<const uint8_t*>(base), size, copy, false};
  StoreRelease(watched_windows, watched_windows + 1);
}

void UnwatchWindow(const AccessLog& window) {
  for (int index = watched_windows - 1; index >= 0; --index) {
    if (watched[index].window != &window) continue;
    free(watched[index].copy);
    watched[index] = watched[watched_windows - 1];
    StoreRelease(watched_windows, watched_windows - 1);
  }
}

void CopyWindows(Thread& thread, bool is_one_sided) {
  const Lock lock(one_sided_mutex, library.threads_overlap);
  while (HasCopiedEnough() && watched_windows > 0) UnwatchWindow(*watched[0].window);
  CatchUpWithCalls(thread, is_one_sided);
  outgoing_at_copy = OutgoingCount();
  for (Watched* each = watched; each != watched + watched_windows; ++each) {
    each->is_copied = thread.CanRead(each->memory, each->size);
    if (each->is_copied) memcpy(each->copy, each->memory, each->size);
    copied_bytes += Max(kLeastCopy, each->size);
  }
}

void CompareWindows(Thread& thread) {
  const Lock lock(one_sided_mutex, library.threads_overlap);
  CatchUpWithEarlierCalls(thread);
  for (Watched* each = watched; each != watched + watched_windows; ++each) {
    if (each->is_copied && outgoing_at_copy == OutgoingCount()) Compare(thread, *each);
    each->is_copied = false;
  }
}

}  // namespace rankscope::probe::mpi
