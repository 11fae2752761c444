#include "probe/mpi/stages.h"

#include <algorithm>

#include "probe/core/metadata.h"
#include "probe/mpi/argument_checks.h"
#include "probe/mpi/array_lengths.h"
#include "probe/mpi/buffer_origin.h"
#include "probe/mpi/events.h"
#include "probe/mpi/heap_overruns.h"
#include "probe/mpi/message_screen.h"
#include "probe/mpi/numpy_arrays.h"
#include "probe/mpi/origin_buffers.h"
#include "probe/mpi/pending_buffers.h"
#include "probe/mpi/reduction_screen.h"
#include "probe/mpi/requests.h"
#include "probe/mpi/thread_level.h"
#include "probe/mpi/unwaited_requests.h"
#include "probe/mpi/waits.h"
#include "probe/mpi/window_changes.h"

// Every operation passes four stages: Enter, Issue, Accept, Complete. A blocking call passes them all. A
// request is completed by a wait or test, and a persistent one is issued anew by each start.

namespace rankscope::probe::mpi {
namespace {

RANKSCOPE_INLINE void BeginOperation(CallScope& scope, Operation& operation) {
  operation.Measure(false);
  scope.Begin(operation.envelope, operation.largest_buffer());
  if (operation.envelope.sequence == 0) return;
  CheckCollectiveThread(scope, *operation.communicator);
  CountCollective(scope, operation);
}

// Before the library is called, and after BeginOperation.
RANKSCOPE_INLINE void Enter(CallScope& scope, Operation& operation) {
  operation.capture_limit = scope.capture_limit();
  if (IsSuspect(operation)) ExamineArguments(scope.site().id, operation);
  if (!scope.kept()) return;
  if (operation.send.used || operation.receive.used) KeepSiteCounts(scope.thread(), scope.call());
  operation.PrepareCapture();
  NoteBufferOrigins(scope, operation);
  NoteArraysOfCollective(scope, operation);
  NoteNumpyArrays(scope, operation);
  CheckHeapBlocks(scope, operation);
}

void StartFollowing(Thread& thread, const format::Call& call, Operation& operation, bool blocks) {
  if (LoadAcquire(watched_windows) != 0) CompareWindows(thread);
  operation.event = PostEvent(thread, call, operation, blocks);
  if (operation.capture_limit != 0) CheckBuffers(thread, call, operation, !blocks);
  if (operation.capture_limit != 0 && LoadAcquire(open_origin_buffers) != 0)
    CheckAgainstOriginBuffers(call.site, operation);
  operation.followed = operation.event != 0;
}

// Starts the checks that need more than a call's own arguments.
RANKSCOPE_INLINE void Follow(Thread& thread, const format::Call& call, Operation& operation, bool blocks) {
  if (!LoadAcquire(events_ended) || operation.capture_limit != 0)
    StartFollowing(thread, call, operation, blocks);
}

void StopFollowing(Thread& thread, Operation& operation, bool succeeded, const MPI_Status* status) {
  if (!succeeded) EndEvents(format::EndReason::kFailure);
  if (operation.event != 0) CompleteEvent(thread, operation, status);
  if (LoadAcquire(watched_windows) != 0 && operation.kind == Operation::kCollective)
    CopyWindows(thread, false);
  operation.followed = false;
}

RANKSCOPE_INLINE void CaptureBuffer(Thread& thread, const format::Call& call, const Operation& operation,
                                    format::Direction direction, uint64_t moved) {
  const Transfer& transfer = operation.TransferFor(direction);
  if (operation.capture_limit != 0) {
    transfer.Capture(thread, call, direction, moved, operation.capture_limit);
  } else {
    transfer.CaptureRecent(thread, call, direction, moved);
  }
}

// Keeps a message that holds its site's first NaN or infinity, whatever sampling says.
RANKSCOPE_INLINE void ScreenAndKeep(Thread& thread, const format::Call& call, Operation& operation) {
  const uint64_t limit = ScreenMessage(thread, call, operation);
  if (__builtin_expect(limit <= operation.capture_limit, true)) return;
  if (operation.capture_limit == 0) KeepSiteCounts(thread, call);
  operation.capture_limit = limit;
  operation.PrepareCapture();
}

// The send buffer holds what will be sent, and the library has not yet seen it.
RANKSCOPE_INLINE void Issue(Thread& thread, const format::Call& call, Operation& operation) {
  if (operation.send.type == nullptr || operation.kind == Operation::kPartitioned) return;
  // An input that the reduction's screen passes over, such as a struct, is searched as a message is.
  if (operation.op == nullptr || !ScreenInput(thread, call, operation))
    ScreenAndKeep(thread, call, operation);
  CaptureBuffer(thread, call, operation, format::Direction::kSend, operation.send.size);
}

// At the edge of a grid, a neighbourhood collective's buffers have parts that go nowhere.
RANKSCOPE_INLINE uint64_t BytesForNullPeers(const Operation& operation, const Transfer& transfer) {
  if (!operation.among_neighbours || transfer.type == nullptr) return 0;
  if (transfer.division.peers != nullptr) return transfer.size_for_null_peers;
  const IntList& peers = operation.communicator->destinations;
  return std::all_of(peers.items, peers.items + peers.size, [](int peer) { return peer < 0; }) ? transfer.size
                                                                                               : 0;
}

// For a datatype that the probe learns to be valid only now.
void AcceptUnknownTypes(Thread& thread, const format::Call& call, Operation& operation) {
  // By now a send in place may have been overwritten.
  const bool send_was_missed = operation.send.type == nullptr && !operation.send.in_place;
  operation.Measure(true);
  if (operation.capture_limit != 0) operation.PrepareCapture();
  if (send_was_missed) Issue(thread, call, operation);
}

// The library has taken the operation without an error.
RANKSCOPE_INLINE void Accept(Thread& thread, const format::Call& call, format::Counter& counter,
                             Operation& operation) {
  const auto unknown = [](const Transfer& transfer) { return transfer.used && transfer.type == nullptr; };
  if (unknown(operation.send) || unknown(operation.receive)) AcceptUnknownTypes(thread, call, operation);
  counter.bytes_sent += operation.send.size - BytesForNullPeers(operation, operation.send);
}

// The site's totals lack what it receives, and its receive buffers are kept as they were posted.
__attribute__((cold)) void NoteUnmeasured(uint32_t site) {
  static bool noted[format::kMaxSites];
  if (!__atomic_exchange_n(&noted[site], true, __ATOMIC_RELAXED))
    MetadataRecord("site.unmeasured").Number("site", site).Write();
}

// Sets how many bytes were `moved` and gives `arrival`, a copy of the call, their envelope. False if nothing
// arrived. `counter` is a guess at the right totals, and may be null.
RANKSCOPE_INLINE bool CountReceivedBytes(Thread& thread, format::Counter* counter, const Operation& operation,
                                         const MPI_Status* status, format::Call& arrival, uint64_t& moved) {
  if (operation.receive.type == nullptr) return false;
  moved = operation.receive.size;
  if (operation.kind == Operation::kPointToPoint) {
    if (status == nullptr || WasCancelled(*status) || status->MPI_SOURCE == MPI_PROC_NULL) return false;
    moved = Min(moved, ReceivedBytes(*status));
    arrival.peer = operation.WorldRankOf(status->MPI_SOURCE);
    arrival.tag = status->MPI_TAG;
  } else if (operation.kind != Operation::kCollective) {
    arrival.peer = operation.source;
    arrival.tag = operation.source_tag;
  }
  if (__builtin_expect(operation.kind == Operation::kWithoutStatus, false)) {
    NoteUnmeasured(arrival.site);
    return true;
  }
  if (counter == nullptr || counter->peer != arrival.peer)
    counter = thread.CounterFor(arrival.site, arrival.peer);
  counter->bytes_received += moved - BytesForNullPeers(operation, operation.receive);
  return true;
}

// The receive buffer holds what arrived.
RANKSCOPE_INLINE void Complete(Thread& thread, const format::Call& call, format::Counter* counter,
                               Operation& operation, const MPI_Status* status) {
  if (operation.kind == Operation::kPartitioned && operation.send.type != nullptr) {
    ScreenAndKeep(thread, call, operation);
    CaptureBuffer(thread, call, operation, format::Direction::kSend, operation.send.size);
  }
  format::Call arrival = call;
  uint64_t moved = 0;
  if (!CountReceivedBytes(thread, counter, operation, status, arrival, moved)) return;
  if (operation.op != nullptr) ScreenResult(thread, arrival, operation);
  CaptureBuffer(thread, arrival, operation, format::Direction::kReceive, moved);
}

}  // namespace

void Abandon(const Operation& operation) {
  if (operation.event != 0) AbandonEvent(operation);
}

void EnterBlocking(CallScope& scope, Operation& operation) {
  BeginOperation(scope, operation);
  Enter(scope, operation);
  NoteWaitCondition(scope, operation);
  Follow(scope.thread(), scope.call(), operation, true);
  Issue(scope.thread(), scope.call(), operation);
}

int LeaveBlocking(CallScope& scope, Operation& operation, int result, const MPI_Status* status) {
  scope.End(result);
  if (result == MPI_SUCCESS) {
    CountReceivedMessage(scope.thread(), scope.call(), operation, status);
    Accept(scope.thread(), scope.call(), scope.counter(), operation);
    Complete(scope.thread(), scope.call(), &scope.counter(), operation, status);
    if (operation.capture_limit != 0) LookAtPendingBuffers(scope);
  } else {
    NoteFailedReceive(scope.thread(), scope.call(), WaitConditionOf(operation, 0), result, &operation,
                      status);
  }
  if (operation.followed) StopFollowing(scope.thread(), operation, result == MPI_SUCCESS, status);
  operation.Release();
  return result;
}

void EnterNonblocking(CallScope& scope, Operation& operation) {
  const bool exchange = operation.kind == Operation::kPointToPoint && operation.sends && operation.receives;
  if (exchange && !kIsendrecvHasStatus) operation.kind = Operation::kWithoutStatus;
  BeginOperation(scope, operation);
  Enter(scope, operation);
  NoteWaitCondition(scope, operation);
  Follow(scope.thread(), scope.call(), operation, false);
  Issue(scope.thread(), scope.call(), operation);
}

int LeaveNonblocking(CallScope& scope, Operation& operation, int result, const MPI_Request* handle) {
  if (result != MPI_SUCCESS) return LeaveBlocking(scope, operation, result, nullptr);
  if (IsAlreadyComplete(*handle)) {
    const bool does_nothing =
        operation.kind != Operation::kCollective && !operation.sends && !operation.receives;
    AddUnwaitedRequest(does_nothing ? 0 : scope.site().id, handle);
    if (operation.pending != nullptr) KeepCompletedSend(operation);
    return LeaveBlocking(scope, operation, result, nullptr);
  }
  scope.End(result);
  Accept(scope.thread(), scope.call(), scope.counter(), operation);
  AcceptPendingBuffers(scope.thread(), scope.call(), operation);
  TrackRequest(*handle, scope.call(), operation, false);
  return result;
}

void EnterPersistent(CallScope& scope, Operation& operation) {
  BeginOperation(scope, operation);
  Enter(scope, operation);
}

int LeavePersistent(CallScope& scope, Operation& operation, int result, const MPI_Request* handle) {
  if (result != MPI_SUCCESS) return LeaveBlocking(scope, operation, result, nullptr);
  scope.End(result);
  operation.Measure(true);
  operation.PrepareCapture();
  TrackRequest(*handle, scope.call(), operation, true);
  return result;
}

void EnterStart(CallScope& scope, Request& request, int index_in_call) {
  format::Call& call = request.call;
  call.id = scope.call().id;
  // The starts of one MPI_Startall share its id, so they are set a tick apart to keep their order.
  call.begin = scope.call().begin + index_in_call;
  call.number = ++request.starts;
  call.flags = 0;
  request.operation.cancel_asked = false;
  if (const uint64_t set_up = request.operation.envelope.sequence) {
    const uint64_t start = request.starts & ((uint64_t{1} << format::kStartBits) - 1);
    call.sequence = format::kPersistentSequences |
                    ((set_up << format::kStartBits | start) % format::kPersistentSequences);
  }
  request.operation.capture_limit = Sample(request.sampler, call, request.operation.largest_buffer());
  if (request.operation.capture_limit == 0 && scope.kept()) ++scope.thread().file->header.thinned;
  // Still set if the last start failed.
  if (request.operation.followed) StopFollowing(scope.thread(), request.operation, false, nullptr);
  if (request.operation.pending != nullptr) ForgetPendingBuffers(request.operation);
  Follow(scope.thread(), call, request.operation, false);
  Issue(scope.thread(), call, request.operation);
}

void LeaveStart(Thread& thread, Request& request) {
  thread.CounterFor(request.call.site, request.call.peer)->bytes_sent +=
      request.operation.send.size - BytesForNullPeers(request.operation, request.operation.send);
  AcceptPendingBuffers(thread, request.call, request.operation);
  SetActive(request, true);
}

void CompleteRequest(Thread& thread, Request& request, const MPI_Status* status) {
  if (request.active && status != nullptr) {
    Operation& operation = request.operation;
    const auto counter = [&] { return thread.CounterFor(request.call.site, request.call.peer); };
    if (operation.kind == Operation::kFileRead) {
      counter()->bytes_received += Min(operation.receive.size, ReceivedBytes(*status));
    } else {
      Complete(thread, request.call, nullptr, operation, status);
    }
    if (operation.pending != nullptr) CompletePendingBuffers(thread, operation, *status);
    // Another thread's counter would be needed for a send that this one did not start.
    const bool own = (request.call.id ^ thread.id_base) >> format::kOrdinalBits == 0;
    if (operation.cancel_asked && own && operation.kind == Operation::kPointToPoint && WasCancelled(*status))
      counter()->bytes_sent -= operation.send.size;
  }
  if (LoadAcquire(open_origin_buffers) != 0) CompleteAccessRequest(thread, request.call.id);
  if (request.operation.followed) StopFollowing(thread, request.operation, status != nullptr, status);
  if (request.operation.pending != nullptr) ForgetPendingBuffers(request.operation);
  SetActive(request, false);
}

}  // namespace rankscope::probe::mpi
