#include "probe/mpi/windows.h"

#include <utility>

#include "probe/core/metadata.h"
#include "probe/mpi/buffer_origin.h"
#include "probe/mpi/epochs.h"
#include "probe/mpi/events.h"
#include "probe/mpi/heap_overruns.h"
#include "probe/mpi/lifetimes.h"
#include "probe/mpi/message_screen.h"
#include "probe/mpi/numpy_arrays.h"
#include "probe/mpi/origin_buffers.h"
#include "probe/mpi/requests.h"
#include "probe/mpi/window_contents.h"
#include "probe/mpi/window_memory.h"

namespace rankscope::probe::mpi {
namespace {

using format::AccessEpoch;
using format::Direction;

constexpr int kMaxExtentsPerSite = 32;
constexpr uint64_t kMaxFlagBytes = 16;      // A put this small may set a flag that its target polls.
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
  Map<bool> locked;           // By 1 + the target: whether the lock is exclusive.
  Map<AccessExtent> extents;  // By site and target.
  EpochCounts counts;
  uint64_t accessed_bytes;  // Since it last had no lock. An unlock or a flush may have to move them all.
  AccessLog log;
  WindowContents contents;
  Window* older;  // In the list of those that are not freed.

  bool HasLocks() const { return all_locked || locked.size() > 0; }
  void Dispose();
};

Registry<Window> windows;
Window* newest_window;
Mutex& mutex = one_sided_mutex;

void Window::Dispose() {
  const Lock lock(mutex, library.threads_overlap);
  ForgetOriginBuffers(log);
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

bool CompletesAccesses(Synchronisation kind) {
  return kind != Synchronisation::kPost && kind != Synchronisation::kStart &&
         kind != Synchronisation::kWait && kind != Synchronisation::kLock &&
         kind != Synchronisation::kLockAll;
}

// Call it once the library has accepted the handle.
bool IsUnordered(MPI_Info info) {
  char value[8] = "";
  int found = 0;
  if (library.Info_get == nullptr || info == MPI_Info{} || info == MPI_INFO_NULL) return false;
  library.Info_get(info, "accumulate_ordering", sizeof value - 1, value, &found);
  return found != 0 && strcmp(value, "none") == 0;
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
  const Lock lock(mutex, library.threads_overlap);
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
  const Lock lock(mutex, library.threads_overlap);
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
  const WindowContents& own = window.contents;
  const Run exposed = window.unit == 0 ? Run{0, UINTPTR_MAX} : Run{own.base, own.base + own.size};
  const Lock lock(mutex, library.threads_overlap);
  EndCompleting(*this_thread, window.log, scope ? scope.site().id : 0,
                kind == Synchronisation::kFence ? exposed : Run{});
}

AccessEpoch CheckEpoch(uint32_t site, Window& window, int target) {
  if (const bool* exclusive = window.locked.Find(1 + target))
    return *exclusive ? AccessEpoch::kExclusiveLock : AccessEpoch::kSharedLock;
  if (window.all_locked) return AccessEpoch::kSharedLock;
  if (window.start_site != 0) return AccessEpoch::kStart;
  if (window.fenced) {
    window.unfenced_access = site;
    return AccessEpoch::kFence;
  }
  Report(site, {"outside-epoch"});
  return AccessEpoch::kNone;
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
  Transfer compared;
  const Operator* op;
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
                    {},
                    {},
                    nullptr};
  const auto set = [&](Transfer& transfer, const void* buffer, int count_position) {
    transfer.Set(buffer, words.Number(count_position, wide), words.Get<MPI_Datatype>(count_position + 1));
  };
  const auto* origin = words.Get<const void*>(0);
  const bool fetches = access == Access::kGetAccumulate || access == Access::kFetchAndOp;
  const bool ignores_origin = fetches && KeyOf(words.Get<MPI_Op>(window - 1)) == library.no_op_key;
  if (fetches || access == Access::kAccumulate) accessed.op = FindOperator(words.Get<MPI_Op>(window - 1));
  if (access == Access::kFetchAndOp || access == Access::kCompareAndSwap) {
    const auto type = words.Get<MPI_Datatype>(target - 1);
    accessed.remote.Set(&words, 1, type);
    if (!ignores_origin) operation.send.Set(origin, 1, type);
    if (!fetches) accessed.compared.Set(words.Get<const void*>(1), 1, type);
    operation.receive.Set(words.Get<const void*>(target - 2), 1, type);
  } else {
    set(accessed.remote, &words, target + 2);
    if (!ignores_origin) set(access == Access::kGet ? operation.receive : operation.send, origin, 1);
    if (fetches) set(operation.receive, words.Get<const void*>(3), 4);
  }
  return accessed;
}

void CheckAccess(CallScope& scope, Window& window, Access access, const Accessed& accessed,
                 const Operation& operation) {
  const uint32_t site = scope.site().id;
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
}

// One access, as the checks for races follow it.
struct Followed {
  format::AccessRecord record;
  format::Call call;  // As its captures have it.
  bool sampled;
  OriginBuffers* buffers;
};

// A capture has the fence that ends its epoch as its sequence number. If its datatype also describes the
// target's bytes, it has the displacement as its tag.
format::Call CallOfCaptures(const CallScope& scope, const Window& window, const format::AccessRecord& record,
                            const Transfer& remote, const Transfer& origin) {
  format::Call call = scope.call();
  call.op = record.op;
  if (record.mode == AccessEpoch::kFence) call.sequence = record.epoch;
  const bool are_dense = origin.CanCapture() && remote.CanCapture() && origin.type->IsDense() &&
                         remote.type->IsDense() && origin.size == remote.size;
  const bool are_alike = are_dense || (origin.type == remote.type && origin.count == remote.count);
  if (are_alike && window.unit != 0 && record.displacement >= 0 && record.displacement <= INT32_MAX)
    call.tag = static_cast<int32_t>(record.displacement);
  return call;
}

void BeginAccess(const CallScope& scope, Window& window, Access access, Accessed& accessed,
                 Operation& operation, Followed& followed) {
  format::AccessRecord& record = followed.record;
  Transfer& remote = accessed.remote;
  record.displacement = accessed.displacement;
  record.count = remote.count;
  record.op = accessed.op == nullptr ? 0 : accessed.op->metadata_id;
  record.access = access;

  const Lock lock(mutex, library.threads_overlap);
  CatchUpWithCalls(scope.thread(), true);
  record.mode = CheckEpoch(scope.site().id, window, accessed.target);
  const bool is_atomic = access != Access::kPut && access != Access::kGet;
  if (operation.send.used && (is_atomic || remote.size <= kMaxFlagBytes)) window.log.Signal();
  followed.sampled = window.log.Sample(scope, record) && remote.size > 0 && scope.call().peer >= 0;
  if (is_atomic && operation.receive.used) NoteWatching();
  if (followed.sampled) {
    remote.PrepareCapture();
    operation.PrepareCapture();
    accessed.compared.Measure(false);
    if (remote.type->permanent && remote.type->size == window.unit && remote.CanCapture() &&
        remote.type->IsDense())
      window.contents.element = remote.type;
  }
  if (remote.size > 0 && remote.CanCapture()) record.datatype = remote.type->metadata_id;
  followed.call =
      CallOfCaptures(scope, window, record, remote, operation.send.used ? operation.send : operation.receive);
  if (followed.sampled)
    followed.buffers =
        OpenOriginBuffers(scope.thread(), window.log, followed.call, operation, accessed.compared);
}

// Between fences, a buffer that lies in the window is open to the other ranks' accesses too.
void AddOwnBuffer(Window& window, const Followed& followed, const Transfer& buffer, Access access) {
  if (buffer.size == 0 || !window.contents.Holds(buffer.address) || !buffer.CanCapture()) return;
  format::AccessRecord record = followed.record;
  record.common.peer = window.communicator->WorldRankOf(window.communicator->rank);
  record.common.flags |= format::kOwnBuffer;
  record.displacement =
      static_cast<int64_t>(reinterpret_cast<uintptr_t>(buffer.address) - window.contents.base);
  record.count = buffer.count;
  record.datatype = buffer.type->metadata_id;
  record.op = 0;
  record.access = access;
  window.log.Add(record, followed.sampled);
}

// `request` is null for a call that makes none.
void EndAccess(Thread& thread, Window& window, const Operation& operation, Followed& followed, bool succeeded,
               const MPI_Request* request) {
  const AccessEpoch mode = followed.record.mode;
  if (followed.buffers != nullptr)
    AcceptOriginBuffers(thread, *followed.buffers, succeeded, request != nullptr);
  // A wait may end the fetch sooner than the records would tell.
  const bool is_locked = mode == AccessEpoch::kSharedLock || mode == AccessEpoch::kExclusiveLock;
  if (!succeeded || (request != nullptr && (followed.buffers == nullptr || !is_locked))) return;
  window.log.Add(followed.record, followed.sampled);
  if (mode != AccessEpoch::kFence) return;
  AddOwnBuffer(window, followed, operation.send, Access::kGet);
  AddOwnBuffer(window, followed, operation.receive, Access::kPut);
}

void CaptureOrigin(CallScope& scope, Operation& operation, const format::Call& call) {
  Thread& thread = scope.thread();
  const Transfer& send = operation.send;
  const uint64_t needed = send.type == nullptr ? 0 : ScreenMessage(thread, scope.call(), operation);
  const uint64_t limit = Max(needed, operation.capture_limit);
  if (limit != 0) KeepSiteCounts(thread, scope.call());
  if (send.type == nullptr) return;
  if (limit == 0) return send.CaptureRecent(thread, call, Direction::kSend, send.size);
  operation.PrepareCapture();
  send.Capture(thread, call, Direction::kSend, send.size, limit);
}

void CountAccess(format::Counter& counter, Access access, Transfer& remote, Operation& operation) {
  operation.Measure(true);
  remote.Measure(true);
  // The value to compare with travels too.
  counter.bytes_sent += operation.send.size * (access == Access::kCompareAndSwap ? 2 : 1);
  counter.bytes_received += Min(operation.receive.size, remote.size);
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
  {
    const Lock lock(mutex, library.threads_overlap);
    window->older = std::exchange(newest_window, window);
  }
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
    if (has_memory) window->contents.Capture(scope, Direction::kSend);
  }
  {
    const Lock lock(mutex, library.threads_overlap);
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
  const Lock lock(mutex, library.threads_overlap);
  if (newest_window != nullptr) CatchUpWithCalls(*this_thread, false);
  for (Window* window = newest_window; window != nullptr; window = window->older) window->log.Finish();
}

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
  const bool unlocks = kind == Synchronisation::kUnlock || kind == Synchronisation::kUnlockAll;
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
  return result;
}

int SyncMemory(const Intercepted& mpi, CallScope& scope, const Words& words) {
  Window* window = scope ? windows.Find(KeyOf(words.Get<MPI_Win>(0))) : nullptr;
  const int result = CallCounted(mpi, scope, words);
  if (window == nullptr) return result;
  const Lock lock(mutex, library.threads_overlap);
  CatchUpWithCalls(scope.thread(), true);
  window->log.Signal();
  NoteWatching();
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
  scope.Begin(window == nullptr ? Envelope{} : EnvelopeOf(*window, accessed.target),
              operation.largest_buffer());
  operation.capture_limit = scope.capture_limit();
  if (window != nullptr && !CheckTarget(scope.site().id, *window, accessed.target)) window = nullptr;
  if (scope.kept()) {
    operation.PrepareCapture();
    NoteBufferOrigins(scope, operation);
    NoteNumpyArrays(scope, operation);
    if (window != nullptr) CheckHeapBlocks(scope, operation, BufferRole::kOrigin, BufferRole::kOrigin);
  }
  Followed followed{};
  if (window != nullptr) {
    BeginAccess(scope, *window, access, accessed, operation, followed);
    CheckAccess(scope, *window, access, accessed, operation);
    CaptureOrigin(scope, operation, followed.call);
  }
  const int result = CallWith(mpi, words);
  scope.End(result);
  const bool succeeded = result == MPI_SUCCESS;
  if (succeeded && accessed.target != MPI_PROC_NULL)
    CountAccess(scope.counter(), access, accessed.remote, operation);
  if (window != nullptr) {
    const Lock lock(mutex, library.threads_overlap);
    if (succeeded) window->accessed_bytes += Max(kLeastAccessBytes, accessed.remote.size);
    EndAccess(scope.thread(), *window, operation, followed, succeeded,
              makes_request ? accessed.request : nullptr);
  }
  if (succeeded && makes_request) {
    // No wait will name such a request.
    if (IsAlreadyComplete(*accessed.request)) CompleteAccessRequest(scope.thread(), scope.call().id);
    TrackBareRequest(*accessed.request, scope.call());
  }
  accessed.remote.Release();
  accessed.compared.Release();
  operation.Release();
  return result;
}

}  // namespace rankscope::probe::mpi
