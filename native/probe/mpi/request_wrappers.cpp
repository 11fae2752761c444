#include "probe/mpi/request_wrappers.h"

#include "probe/mpi/request_call.h"

namespace rankscope::probe::mpi {

int Start(const Intercepted& mpi, Caller caller, MPI_Request* handle) {
  RequestCall call(mpi, caller, 1, handle, nullptr);
  call.Begin();
  call.EnterStarts();
  const int result = mpi.Call(handle);
  call.End(result);
  return call.LeaveStarts(result);
}

int Startall(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles) {
  RequestCall call(mpi, caller, count, handles, nullptr);
  call.Begin();
  call.EnterStarts();
  const int result = mpi.Call(count, handles);
  call.End(result);
  return call.LeaveStarts(result);
}

int Wait(const Intercepted& mpi, Caller caller, MPI_Request* handle, MPI_Status* wanted) {
  RequestCall call(mpi, caller, 1, handle, wanted);
  call.BeginWait();
  const int result = mpi.Call(handle, call.statuses());
  call.End(result);
  return call.CompleteAll(result);
}

int Waitall(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles, MPI_Status* wanted) {
  RequestCall call(mpi, caller, count, handles, wanted);
  call.BeginWait();
  const int result = mpi.Call(count, handles, call.statuses());
  call.End(result);
  return call.CompleteAll(result);
}

int Waitany(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles, int* index,
            MPI_Status* wanted) {
  RequestCall call(mpi, caller, count, handles, wanted, RequestCall::kCopyLater);
  call.BeginWaitForAny();
  const int result = mpi.Call(count, handles, index, call.statuses());
  call.End(result);
  return call.CompleteOne(result, index);
}

int Waitsome(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles, int* done, int* indices,
             MPI_Status* wanted) {
  RequestCall call(mpi, caller, count, handles, wanted, RequestCall::kCopyLater);
  call.BeginWaitForAny();
  const int result = mpi.Call(count, handles, done, indices, call.statuses());
  call.End(result);
  return call.CompleteSome(result, done, indices);
}

int Cancel(const Intercepted& mpi, Caller caller, MPI_Request* handle) {
  RequestCall call(mpi, caller, 1, handle, nullptr);
  call.Begin();
  call.NoteEndWithoutWait("cancelled", false);
  if (Request* request = call.Find(0)) request->operation.cancel_asked = true;
  call.ForgetBuffers();
  const int result = mpi.Call(handle);
  call.End(result);
  return result;
}

int RequestFree(const Intercepted& mpi, Caller caller, MPI_Request* handle) {
  RequestCall call(mpi, caller, 1, handle, nullptr);
  call.Begin();
  call.NoteEndWithoutWait("freed-active", true);
  const int result = mpi.Call(handle);
  call.End(result);
  if (result != MPI_SUCCESS) return result;
  call.ForgetBuffers();
  if (Request* request = call.Find(0)) {
    ForgetRequest(*request);
  } else {
    call.NoteIfUnknown(0);
  }
  return result;
}

}  // namespace rankscope::probe::mpi
