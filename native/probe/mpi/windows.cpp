#include "probe/mpi/windows.h"

#include "probe/core/metadata.h"
#include "probe/mpi/buffer_origin.h"
#include "probe/mpi/epochs.h"
#include "probe/mpi/lifetimes.h"
#include "probe/mpi/message_screen.h"
#include "probe/mpi/requests.h"

namespace rankscope::probe::mpi {
namespace {

constexpr int kMaxExtentsPerSite = 32;
constexpr uint64_t kLeastAccessBytes = 64;  // Many small accesses also take long to complete.

struct AccessExtent {
  int64_t end;
  int written;
};

struct Window : Registered {
  Communicator* communicator;
  int64_t unit;  // 0 where displacements are addresses.
  bool fenced;
  uint32_t unfenced_access;  // The site of an access that only a fence can complete.
  uint32_t start_site;
  uint32_t lock_site;
  bool all_locked;
  Map<bool> locked;           // By 1 + the target.
  Map<AccessExtent> extents;  // By site and target.
  EpochCounts counts;
  uint64_t accessed_bytes;  // Since it last had no lock. An unlock or a flush may have to move them all.

  bool HasLocks() const { return all_locked || locked.size() > 0; }
  void Dispose() {
    locked.Clear();
    extents.Clear();
    counts.Dispose();
  }
};

Registry<Window> windows;
Mutex mutex;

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

// `site` is 0 for a callback's call, which changes the epoch but is not judged.
void ChangeEpoch(uint32_t site, Window& window, Synchronisation kind, int target, int assertion) {
  const auto require = [site](bool holds, const Misuse& misuse) {
    if (!holds && site != 0) Report(site, misuse);
  };
  const Lock lock(mutex, library.threads_overlap);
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
      } else {
        window.locked.Insert(1 + target);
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
  const Lock lock(mutex, library.threads_overlap);
  if (kind == Synchronisation::kPost) counts.Post(scope, own, words.Get<MPI_Group>(0));
  if (kind == Synchronisation::kStart) counts.Start(scope, own, words.Get<MPI_Group>(0));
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

void CheckEpoch(uint32_t site, Window& window, int target) {
  const Lock lock(mutex, library.threads_overlap);
  if (window.all_locked || window.start_site != 0 || window.locked.Find(1 + target) != nullptr) return;
  if (window.fenced) {
    window.unfenced_access = site;
  } else {
    Report(site, {"outside-epoch"});
  }
}

// Only the target knows its window's size, so the host compares the two.
void NoteAccessExtent(const CallScope& scope, Window& window, int64_t displacement, const Transfer& remote) {
  MPI_Count start = 0;
  MPI_Count span = 0;
  library.Type_get_true_extent_x(remote.handle, &start, &span);
  const int64_t bytes = start + span + Max<int64_t>(0, (remote.count - 1) * remote.type->extent);
  const format::Call& call = scope.call();
  const Lock lock(mutex, library.threads_overlap);
  AccessExtent* extent = window.extents.Insert(Hash(call.site, call.peer) | 1);
  const int64_t end = displacement * window.unit + bytes;
  if (extent == nullptr || end <= extent->end || extent->written == kMaxExtentsPerSite) return;
  *extent = {end, extent->written + 1};
  if (!HasRoomForMinorMetadata("one-sided accesses")) return;
  MetadataRecord metadata("window.reached");
  metadata.Hex("window", window.communicator->identity).Number("site", call.site).Number("target", call.peer);
  metadata.Number("displacement", displacement).Number("bytes", bytes).Write();
}

// One call's access, in the same terms for every form.
struct Accessed {
  int target;
  MPI_Aint displacement;
  MPI_Win window;
  const MPI_Request* request;
  Transfer remote;
};

// Sets the operation's send to the origin buffer that is read, and its receive to the one that is filled.
Accessed ReadAccess(const Words& words, Access access, bool wide, Operation& operation) {
  // The positions of the target and the window, by Access.
  constexpr int kPositions[][2] = {{3, 7}, {3, 7}, {3, 8}, {6, 11}, {3, 6}, {4, 6}};
  const auto [target, window] = kPositions[static_cast<int>(access)];
  Accessed accessed{words.Get<int>(target),
                    words.Get<MPI_Aint>(target + 1),
                    words.Get<MPI_Win>(window),
                    words.Get<const MPI_Request*>(window + 1),
                    {}};
  const auto set = [&](Transfer& transfer, const void* buffer, int count_position) {
    transfer.Set(buffer, words.Number(count_position, wide), words.Get<MPI_Datatype>(count_position + 1));
  };
  const auto* origin = words.Get<const void*>(0);
  const bool fetches = access == Access::kGetAccumulate || access == Access::kFetchAndOp;
  const bool ignores_origin = fetches && KeyOf(words.Get<MPI_Op>(window - 1)) == library.no_op_key;
  if (access == Access::kFetchAndOp || access == Access::kCompareAndSwap) {
    const auto type = words.Get<MPI_Datatype>(target - 1);
    accessed.remote.Set(&words, 1, type);
    if (!ignores_origin) operation.send.Set(origin, 1, type);
    operation.receive.Set(words.Get<const void*>(target - 2), 1, type);
  } else {
    set(accessed.remote, &words, target + 2);
    if (!ignores_origin) set(access == Access::kGet ? operation.receive : operation.send, origin, 1);
    if (fetches) set(operation.receive, words.Get<const void*>(3), 4);
  }
  return accessed;
}

void CheckAccess(CallScope& scope, Window& window, Access access, const Accessed& accessed,
                 Operation& operation) {
  const uint32_t site = scope.site().id;
  if (!CheckTarget(site, window, accessed.target)) return;
  CheckEpoch(site, window, accessed.target);

  const MPI_Aint displacement = accessed.displacement;
  const Transfer& remote = accessed.remote;
  if (IsSuspect(remote)) CheckTransfer(site, remote, "target", true);
  if (displacement < 0 && window.unit != 0) Report(site, {"negative", "target displacement", displacement});
  if (scope.kept() && remote.size > 0 && window.unit != 0)
    NoteAccessExtent(scope, window, displacement, remote);

  if (access != Access::kPut && access != Access::kGet && access != Access::kAccumulate) return;
  const bool out = access != Access::kGet;
  const Transfer& origin = out ? operation.send : operation.receive;
  if (IsSuspect(origin) && !CheckTransfer(site, origin, "origin", false)) return;
  const auto offered = static_cast<int64_t>(out ? origin.size : remote.size);
  const auto room = static_cast<int64_t>(out ? remote.size : origin.size);
  if (offered > room && origin.type != nullptr && remote.type != nullptr) {
    Report(site, {"does-not-fit", out ? "target" : "origin", offered, room});
  }
  if (scope.kept()) {
    operation.PrepareCapture();
    NoteBufferOrigins(scope, operation);
  }
}

void CountAccess(format::Counter& counter, Access access, Transfer& remote, Operation& operation) {
  operation.Measure(true);
  remote.Measure(true);
  // The value to compare with travels too.
  counter.bytes_sent += operation.send.size * (access == Access::kCompareAndSwap ? 2 : 1);
  counter.bytes_received += Min(operation.receive.size, remote.size);
}

}  // namespace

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
  const int result = CallCounted(mpi, scope, words, envelope);
  if (result != MPI_SUCCESS || !IsRecording()) return result;
  NoteCreated(ObjectKind::kWindow, KeyOf(*handle), site);
  Communicator* own = parent == nullptr ? nullptr : AddWindowCommunicator(KeyOf(*handle), *parent, site);
  Window* window = own == nullptr ? nullptr : windows.Create();
  if (window == nullptr) return result;
  window->communicator = own;
  window->unit = unit;
  windows.Add(KeyOf(*handle), window);
  if (sized && HasRoomForMinorMetadata("one-sided accesses")) {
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
  const Window* window = handle == nullptr || !IsRecording() ? nullptr : FindWindow(scope, *handle);
  if (window == nullptr) return CallCounted(mpi, scope, words);
  const uint32_t site = scope ? scope.site().id : 0;
  if (scope && window->unfenced_access != 0)
    Report(site, {"epoch-open", "MPI_Win_fence", 0, 0, window->unfenced_access});
  if (scope && window->start_site != 0)
    Report(site, {"epoch-open", "MPI_Win_complete", 0, 0, window->start_site});
  if (scope && window->HasLocks()) Report(site, {"epoch-open", "MPI_Win_unlock", 0, 0, window->lock_site});
  const Envelope envelope{++window->communicator->collectives, window->communicator->metadata_id};
  NoteFreed(ObjectKind::kWindow, KeyOf(*handle), site);
  windows.Remove(KeyOf(*handle));
  RemoveCommunicator(KeyOf(*handle));
  return CallCounted(mpi, scope, words, envelope);
}

int Synchronise(const Intercepted& mpi, CallScope& scope, const Words& words, Synchronisation kind,
                int window_position, int target_position) {
  Window* window = IsRecording() ? FindWindow(scope, words.Get<MPI_Win>(window_position)) : nullptr;
  if (window == nullptr) return CallCounted(mpi, scope, words);
  const uint32_t site = scope ? scope.site().id : 0;
  const int target = target_position == kAbsent ? MPI_PROC_NULL : words.Get<int>(target_position);
  Envelope envelope = EnvelopeOf(*window, target);
  if (kind == Synchronisation::kFence) envelope.sequence = ++window->communicator->collectives;
  if (target_position != kAbsent && !CheckTarget(site, *window, target))
    return CallCounted(mpi, scope, words, envelope);
  ChangeEpoch(site, *window, kind, target, words.Get<int>(0));
  const bool unlocks = kind == Synchronisation::kUnlock || kind == Synchronisation::kUnlockAll;
  if (!unlocks && kind != Synchronisation::kFlush) {
    if (scope) CountEpoch(scope, *window, kind, envelope.peer, words);
    return CallCounted(mpi, scope, words, envelope);
  }
  // A library may put off taking a lock until now, so the lock counts as asked for until the call returns.
  const int result = CallWaiting(mpi, scope, words, envelope, LoadAcquire(window->accessed_bytes));
  if (scope && unlocks) CountEpoch(scope, *window, kind, envelope.peer, words);
  return result;
}

int AccessWindow(const Intercepted& mpi, CallScope& scope, const Words& words, Access access, bool wide,
                 bool makes_request) {
  if (!scope) return CallCounted(mpi, scope, words);
  RequireInitialized(scope);
  Operation operation;
  Accessed accessed = ReadAccess(words, access, wide, operation);
  Window* window = FindWindow(scope, accessed.window);
  operation.Measure(false);
  accessed.remote.Measure(false);
  scope.Begin(window == nullptr ? Envelope{} : EnvelopeOf(*window, accessed.target));
  if (window != nullptr) CheckAccess(scope, *window, access, accessed, operation);
  if (operation.send.type != nullptr && accessed.target != MPI_PROC_NULL)
    ScreenMessage(scope.thread(), scope.call(), operation);
  const int result = CallWith(mpi, words);
  scope.End(result);
  if (result == MPI_SUCCESS) {
    if (accessed.target != MPI_PROC_NULL) CountAccess(scope.counter(), access, accessed.remote, operation);
    if (window != nullptr) {
      const Lock lock(mutex, library.threads_overlap);
      window->accessed_bytes += Max(kLeastAccessBytes, accessed.remote.size);
    }
    if (makes_request) TrackBareRequest(*accessed.request, scope.call());
  }
  accessed.remote.Release();
  operation.Release();
  return result;
}

}  // namespace rankscope::probe::mpi
