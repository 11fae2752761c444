#pragma once

// What the probe does around the library's part of an operation. Each Leave returns `result`.

#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

void EnterBlocking(CallScope& scope, Operation& operation);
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
