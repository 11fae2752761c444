#pragma once

// The short way through the stages of a blocking call, for the calls whose cost shows most: small, valid and
// passed over by sampling. Nothing here takes the address of the scope or the operation, so the compiler
// folds what the function's arguments decide and keeps the rest in registers. Any other call goes on with
// copies.

#include <utility>

#include "probe/mpi/argument_checks.h"
#include "probe/mpi/reduction_screen.h"
#include "probe/mpi/stages.h"
#include "probe/mpi/steps.h"
#include "probe/mpi/waits.h"

namespace rankscope::probe::mpi {

RANKSCOPE_INLINE bool IsUnusual(const CallScope& scope, const Operation& operation,
                                format::Direction direction) {
  return operation.op != nullptr && UnusualMarks(scope.thread(), scope.site().id, operation, direction) != 0;
}

RANKSCOPE_INLINE bool IsRoutine(const CallScope& scope, const Operation& operation) {
  if (scope.kept() || !Observe(steps_ended) || IsSuspect(operation)) return false;
  if (operation.send.used && !operation.send.IsSmallRun()) return false;
  if (operation.receive.used && !operation.receive.IsSmallRun()) return false;
  if (operation.op != nullptr && operation.op->name == nullptr) return false;
  return !IsUnusual(scope, operation, format::Direction::kSend);
}

// For a call whose buffers are not divided among peers. `call_library()` makes the real call, which fills
// `status` if there is one.
template <class CallLibrary>
RANKSCOPE_INLINE int RunBlocking(CallScope& scope, Operation& operation, const MPI_Status* status,
                                 CallLibrary call_library) {
  operation.send.MeasureUndivided(false);
  operation.receive.MeasureUndivided(false);
  scope.Begin(operation.subject, operation.largest_buffer());
  if (__builtin_expect(!IsRoutine(scope, operation), false)) {
    CallScope scope_copy(std::move(scope));
    Operation copy = operation;
    EnterBegun(scope_copy, copy);
    return LeaveBlocking(scope_copy, copy, call_library(), status);
  }
  Thread& thread = scope.thread();
  const Transfer& send = operation.send;
  NoteDemand(scope, operation);
  if (send.used) send.CaptureRecentRun(thread, scope.call(), format::Direction::kSend, send.size);

  const int result = call_library();

  if (__builtin_expect(result != MPI_SUCCESS || IsUnusual(scope, operation, format::Direction::kReceive),
                       false)) {
    CallScope scope_copy(std::move(scope));
    Operation copy = operation;
    return LeaveBlocking(scope_copy, copy, result, status);
  }
  scope.End(result);
  CountArrival(thread, operation, status);
  scope.counter().bytes_sent += send.size;
  format::Call arrival = scope.call();
  uint64_t moved = 0;
  if (CountReceivedBytes(thread, &scope.counter(), operation, status, arrival, moved)) {
    operation.receive.CaptureRecentRun(thread, arrival, format::Direction::kReceive, moved);
  }
  datatypes.Release(send.type);
  datatypes.Release(operation.receive.type);
  communicators.Release(operation.communicator);
  return result;
}

}  // namespace rankscope::probe::mpi
