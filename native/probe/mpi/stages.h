#pragma once

// What the probe does around the library's part of an operation. Each Leave returns `result`.

#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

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
  if (counter == nullptr || counter->peer != arrival.peer)
    counter = thread.CounterFor(arrival.site, arrival.peer);
  counter->bytes_received += moved;
  return true;
}

void EnterBlocking(CallScope& scope, Operation& operation);
// The rest of EnterBlocking, once the operation is measured and the scope has begun.
void EnterBegun(CallScope& scope, Operation& operation);
int LeaveBlocking(CallScope& scope, Operation& operation, int result, const MPI_Status* status);

void EnterNonblocking(CallScope& scope, Operation& operation);
int LeaveNonblocking(CallScope& scope, Operation& operation, int result, const MPI_Request* handle);

void EnterPersistent(CallScope& scope, Operation& operation);
int LeavePersistent(CallScope& scope, Operation& operation, int result, const MPI_Request* handle);

struct Request;

// Before MPI_Start is called, and after it has succeeded.
void EnterStart(CallScope& scope, Request& request, int index_in_call);
void LeaveStart(Thread& thread, Request& request);

// A null status means that it failed.
void CompleteRequest(Thread& thread, Request& request, const MPI_Status* status);

}  // namespace rankscope::probe::mpi
