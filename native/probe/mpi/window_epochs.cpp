// The calls that synchronise a window.

#include <utility>

#include "probe/mpi/events.h"
#include "probe/mpi/origin_buffers.h"
#include "probe/mpi/window.h"
#include "probe/mpi/window_changes.h"
#include "probe/mpi/window_memory.h"
#include "probe/mpi/windows.h"

namespace rankscope::probe::mpi {
namespace {

using format::Direction;

bool Unlocks(Synchronisation kind) {
  return kind == Synchronisation::kUnlock || kind == Synchronisation::kUnlockAll;
}

bool CompletesAccesses(Synchronisation kind) {
  return kind != Synchronisation::kPost && kind != Synchronisation::kStart &&
         kind != Synchronisation::kWait && kind != Synchronisation::kLock &&
         kind != Synchronisation::kLockAll;
}

// `site` is 0 for a callback's call, which changes the epoch but is not judged.
void ChangeEpoch(uint32_t site, Window& window, Synchronisation kind, int target, int assertion) {
  const auto require = [site](bool holds, const Misuse& misuse) {
    if (!holds && site != 0) Report(site, misuse);
  };
  const Lock lock(one_sided_mutex, library.threads_overlap);
  switch (kind) {
    case Synchronisation::kFence:
      require((assertion & MPI_MODE_NOPRECEDE) == 0 || window.unfenced_access == 0,
              {"false-assertion", "", 0, 0, window.unfenced_access});
      window.fenced = (assertion & MPI_MODE_NOSUCCEED) == 0;
      window.unfenced_access = 0;
      break;
    case Synchronisation::kStart:
      window.start_site = site != 0 ? site : format::kMaxSites;
      break;
    case Synchronisation::kComplete:
      require(window.start_site != 0, {"no-epoch-to-end", "MPI_Win_start"});
      window.start_site = 0;
      break;
    case Synchronisation::kLock:
    case Synchronisation::kLockAll:
      require(window.unfenced_access == 0, {"epoch-open", "MPI_Win_fence", 0, 0, window.unfenced_access});
      window.lock_site = site;
      if (!window.HasLocks()) window.accessed_bytes = 0;
      if (kind == Synchronisation::kLockAll) {
        window.all_locked = true;
      } else if (bool* exclusive = window.locked.Insert(1 + target)) {
        *exclusive = assertion == MPI_LOCK_EXCLUSIVE;
      }
      break;
    case Synchronisation::kUnlock:
      require(window.locked.Find(1 + target) != nullptr, {"no-epoch-to-end", "MPI_Win_lock"});
      window.locked.Erase(1 + target);
      break;
    case Synchronisation::kUnlockAll:
      require(window.all_locked, {"no-epoch-to-end", "MPI_Win_lock_all"});
      window.all_locked = false;
      break;
    default:
      break;
  }
}

void CountEpoch(const CallScope& scope, Window& window, Synchronisation kind, int32_t target,
                const Words& words) {
  const Communicator& own = *window.communicator;
  EpochCounts& counts = window.counts;
  const Lock lock(one_sided_mutex, library.threads_overlap);
  if (kind == Synchronisation::kPost) window.log.Post(counts.Post(scope, own, words.Get<MPI_Group>(0)));
  if (kind == Synchronisation::kStart) window.log.Start(counts.Start(scope, own, words.Get<MPI_Group>(0)));
  if (kind == Synchronisation::kComplete) counts.Complete(scope, own);
  if (kind == Synchronisation::kLock)
    counts.Lock(scope, own, target, words.Get<int>(0) == MPI_LOCK_EXCLUSIVE);
  if (kind == Synchronisation::kUnlock) counts.Unlock(scope, own, target);
  const bool all = kind == Synchronisation::kLockAll || kind == Synchronisation::kUnlockAll;
  for (int index = 0; all && index < own.members.size; ++index) {
    if (kind == Synchronisation::kLockAll) {
      counts.Lock(scope, own, own.members.items[index], false);
    } else {
      counts.Unlock(scope, own, own.members.items[index]);
    }
  }
}

// Call it before the epoch changes. A nested call counts too, or its accesses would seem to stay open.
void BeginSynchronising(const CallScope& scope, Window& window, Synchronisation kind, int target,
                        int32_t peer) {
  Thread* thread = CurrentThread();
  if (thread == nullptr) return;
  const uint32_t site = scope ? scope.site().id : 0;
  if (scope && Unlocks(kind) && LoadAcquire(watched_windows) != 0) CompareWindows(*thread);
  const Lock lock(one_sided_mutex, library.threads_overlap);
  if (kind == Synchronisation::kFence || kind == Synchronisation::kPost) UnwatchWindow(window.log);
  // A fence orders the ranks as other collectives do.
  CatchUpWithCalls(*thread, scope && kind != Synchronisation::kFence);
  if (CompletesAccesses(kind) && open_origin_buffers != 0) BeginCompleting(*thread, window.log, peer, site);
  switch (kind) {
    case Synchronisation::kFlush:
    case Synchronisation::kFlushLocal:
      return window.log.Flush(site, peer, kind == Synchronisation::kFlushLocal, scope && scope.kept());
    case Synchronisation::kUnlock:
    case Synchronisation::kUnlockAll: {
      const bool* exclusive = kind == Synchronisation::kUnlock ? window.locked.Find(1 + target) : nullptr;
      window.log.Flush(site, peer, false, scope && scope.kept());
      return window.log.Unlock(exclusive != nullptr && *exclusive);
    }
    case Synchronisation::kComplete:
      return window.log.Signal();
    case Synchronisation::kPost:
    case Synchronisation::kStart:
      return NoteWatching();
    default:
      return;
  }
}

void EndSynchronising(const CallScope& scope, const Window& window, Synchronisation kind) {
  if (!CompletesAccesses(kind) || LoadAcquire(open_origin_buffers) == 0 || this_thread == nullptr) return;
  const Lock lock(one_sided_mutex, library.threads_overlap);
  EndCompleting(*this_thread, window.log, scope ? scope.site().id : 0,
                kind == Synchronisation::kFence ? window.memory() : Run{});
}

// The window is kept as its epoch of exposure begins and ends, and when the rank gives up its own lock on it.
void CaptureBefore(CallScope& scope, WindowContents& contents, Synchronisation kind) {
  const bool opens = kind == Synchronisation::kFence || kind == Synchronisation::kPost;
  if (!opens && kind != Synchronisation::kWait) return;
  if (kind == Synchronisation::kPost) ++contents.posts;
  if (std::exchange(contents.keeps_next, opens && scope.kept())) scope.Keep(contents.size);
  contents.Capture(scope, Direction::kSend);
}

bool CapturesAfter(const Window& window, Synchronisation kind, int target) {
  return kind == Synchronisation::kFence || kind == Synchronisation::kWait ||
         kind == Synchronisation::kUnlockAll ||
         (kind == Synchronisation::kUnlock && target == window.communicator->rank);
}

}  // namespace

int Synchronise(const Intercepted& mpi, CallScope& scope, const Words& words, Synchronisation kind,
                int window_position, int target_position) {
  Window* window = IsRecording() ? FindWindow(scope, words.Get<MPI_Win>(window_position)) : nullptr;
  if (window == nullptr) return CallCounted(mpi, scope, words);
  const uint32_t site = scope ? scope.site().id : 0;
  if (kind == Synchronisation::kFence || kind == Synchronisation::kPost)
    CheckWindowMemory(scope, words.Get<MPI_Win>(window_position));
  const int target = target_position == kAbsent ? MPI_PROC_NULL : words.Get<int>(target_position);
  Envelope envelope = EnvelopeOf(*window, target);
  if (kind == Synchronisation::kFence) envelope.sequence = ++window->communicator->collectives;
  if (target_position != kAbsent && !CheckTarget(site, *window, target))
    return CallCounted(mpi, scope, words, envelope);
  RequireInitialized(scope);
  const bool captures_after = CapturesAfter(*window, kind, target);
  if (scope)
    scope.Begin(envelope, captures_after || kind == Synchronisation::kPost ? 2 * window->contents.size : 0);
  BeginSynchronising(scope, *window, kind, target,
                     target_position == kAbsent ? format::kAnyPeer : envelope.peer);
  ChangeEpoch(site, *window, kind, target, words.Get<int>(0));
  // A library may put off taking a lock until now, so the lock counts as asked for until the call returns.
  const bool unlocks = Unlocks(kind);
  const bool flushes = unlocks || kind == Synchronisation::kFlush || kind == Synchronisation::kFlushLocal;
  if (scope && flushes) {
    scope.thread().file->header.wait_condition = {
        scope.call().id, LoadAcquire(window->accessed_bytes), format::kNoPeer, format::kNoTag, 0, 0};
  } else if (scope) {
    CountEpoch(scope, *window, kind, envelope.peer, words);
    CaptureBefore(scope, window->contents, kind);
    if (kind == Synchronisation::kFence) PostBareCollective(scope, true);
  }
  const int result = CallWith(mpi, words);
  if (scope) scope.End(result);
  if (scope && unlocks) CountEpoch(scope, *window, kind, envelope.peer, words);
  if (scope && captures_after && result == MPI_SUCCESS) window->contents.Capture(scope, Direction::kReceive);
  EndSynchronising(scope, *window, kind);
  const bool locks = kind == Synchronisation::kLock || kind == Synchronisation::kLockAll;
  if (scope && (locks || unlocks) && LoadAcquire(watched_windows) != 0) CopyWindows(scope.thread(), true);
  return result;
}

int SyncMemory(const Intercepted& mpi, CallScope& scope, const Words& words) {
  Window* window = scope ? windows.Find(KeyOf(words.Get<MPI_Win>(0))) : nullptr;
  const int result = CallCounted(mpi, scope, words);
  if (window == nullptr) return result;
  const Lock lock(one_sided_mutex, library.threads_overlap);
  CatchUpWithCalls(scope.thread(), true);
  window->log.Signal();
  NoteWatching();
  return result;
}

}  // namespace rankscope::probe::mpi
