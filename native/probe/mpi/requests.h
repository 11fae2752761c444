#pragma once

#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

struct Request {
  Operation operation;
  format::Call call;  // The call that named the buffers; for a persistent request, renewed at each start.
  bool persistent;
  bool active;
  // For a persistent request only.
  uint64_t starts;
  Sampler sampler;
  int unready;  // The partitions of a partitioned send that this start has yet to mark ready.

  uint64_t key;
  uint64_t serial;
  format::ListedRequest* listed;  // Null if the file has no room for it.
  Request* next;                  // An older request with the same handle, or the next unused one.
};

struct RequestTable {
  Mutex mutex;  // Taken only when threads may call MPI at once.
  Map<Request*> newest;
  uint64_t clock;  // The newest request's serial.
  // For awaited_requests.h. It becomes 0 when a request that has this mark changes.
  uint64_t shared_mark;
};

extern RequestTable request_table;

// Takes over what `operation` holds.
void TrackRequest(MPI_Request handle, const format::Call& call, const Operation& operation, bool persistent);

// For a call that has returned `handle`, and whose operation needs nothing more when it ends. Such a request
// is listed as pending, and is told from one of unknown origin.
void TrackBareRequest(MPI_Request handle, const format::Call& call);

// Open MPI's MPI_Start replaces a request whose last buffered send is still under way.
void ChangeHandle(Request& request, MPI_Request handle);

// Another thread may be given a handle again before this one has seen its old request end. So a caller notes
// the time before it calls MPI, and asks for the request that the handle meant then.
RANKSCOPE_INLINE uint64_t RequestClock() { return LoadAcquire(request_table.clock); }

RANKSCOPE_INLINE Request* FindRequest(MPI_Request handle, uint64_t clock) {
  const Lock lock(request_table.mutex, library.threads_overlap);
  Request** newest = request_table.newest.Find(KeyOf(handle));
  Request* request = newest == nullptr ? nullptr : *newest;
  while (request != nullptr && request->serial > clock) request = request->next;
  return request;
}

// An active request is listed as pending.
void SetActive(Request& request, bool active);
// Call it before the library is told. Any thread may.
void MarkReady(Thread& thread, Request& request, int partitions);
// Notes which call waits for it. False if it is not listed.
bool SetMark(const Request& request, uint64_t call_id);
void ForgetRequest(Request& request);

}  // namespace rankscope::probe::mpi
