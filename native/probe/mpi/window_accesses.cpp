// Puts, gets, accumulates and atomic calls.

#include "probe/core/metadata.h"
#include "probe/mpi/buffer_origin.h"
#include "probe/mpi/heap_overruns.h"
#include "probe/mpi/message_screen.h"
#include "probe/mpi/numpy_arrays.h"
#include "probe/mpi/origin_buffers.h"
#include "probe/mpi/requests.h"
#include "probe/mpi/window.h"
#include "probe/mpi/windows.h"

namespace rankscope::probe::mpi {
namespace {

using format::AccessEpoch;
using format::Direction;

constexpr int kMaxExtentsPerSite = 32;
constexpr uint64_t kMaxFlagBytes = 16;      // A put this small may set a flag that its target polls.
constexpr uint64_t kLeastAccessBytes = 64;  // Many small accesses also take long to complete.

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
  const Lock lock(one_sided_mutex, library.threads_overlap);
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

  const Lock lock(one_sided_mutex, library.threads_overlap);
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
  const uintptr_t base = window.unit == 0 ? 0 : window.contents.base;
  format::AccessRecord record = followed.record;
  record.common.peer = window.communicator->WorldRankOf(window.communicator->rank);
  record.common.flags |= format::kOwnBuffer;
  record.displacement = static_cast<int64_t>(reinterpret_cast<uintptr_t>(buffer.address) - base);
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

}  // namespace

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
    const Lock lock(one_sided_mutex, library.threads_overlap);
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
